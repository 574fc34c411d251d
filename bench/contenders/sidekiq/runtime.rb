# What Sidekiq's worker and producer begin with. ../node/runtime.js is its twin.
require "json"
require "sidekiq"

SETTINGS = JSON.parse(ENV.fetch("BENCH_SETTINGS"), symbolize_names: true)
REPORTS = IO.new(3, "w").tap { |io| io.sync = true }

def report(event, value = nil) = REPORTS.write("#{JSON.generate([event, value])}\n")

def clock = Process.clock_gettime(Process::CLOCK_MONOTONIC, :float_millisecond)

class BenchWorker
  include Sidekiq::Job
  sidekiq_options queue: "bench"
end
