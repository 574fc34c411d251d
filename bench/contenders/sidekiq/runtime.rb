# What Sidekiq's worker and producer begin with. ../node/runtime.js is its twin.
def clock = Process.clock_gettime(Process::CLOCK_MONOTONIC, :float_millisecond)

LOADED_AT = clock

require "json"
require "sidekiq"

SETTINGS = JSON.parse(ENV.fetch("BENCH_SETTINGS"), symbolize_names: true)
REPORTS = IO.new(3, "w").tap { |io| io.sync = true }

def report(event, value = nil) = REPORTS.write("#{JSON.generate([event, value])}\n")

class BenchWorker
  include Sidekiq::Job
  sidekiq_options queue: "bench"
end

WORKERS = [BenchWorker] + (1...SETTINGS.fetch(:classes, 1)).map { Object.const_set("BenchWorker#{_1}", Class.new(BenchWorker)) }
