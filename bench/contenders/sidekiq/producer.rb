# The ways to enqueue, by the name in SETTINGS[:mode]. ../node/produce.js has the same ones.
require_relative "runtime"

WARM_UP_SECONDS = 0.5
TEXT = SETTINGS[:textBytes] ? Random.bytes(SETTINGS[:textBytes] / 2).unpack1("H*") : "a string"
# Jobs take turns among the queues or the classes.
ENQUEUERS = SETTINGS[:queues]&.map { |queue| BenchWorker.set(queue:) } || WORKERS

def args_of(index) = [TEXT, index, {"a" => 1, "b" => "two"}]

def args_from(first, length) = Array.new(length) { |offset| args_of(first + offset) }

def one(args) = ENQUEUERS[args[1] % ENQUEUERS.size].perform_async(*args)

def flood_for(seconds)
  bulk = SETTINGS[:bulk]
  began = clock
  callers = Array.new(SETTINGS.fetch(:callers, 1)) do
    Thread.new do
      jobs = 0
      while clock - began < seconds * 1000
        bulk ? BenchWorker.perform_bulk(args_from(jobs, bulk)) : BenchWorker.perform_async(*args_of(jobs))
        jobs += bulk || 1
      end
      jobs
    end
  end
  {jobs: callers.sum(&:value), milliseconds: clock - began}
end

def fill
  return SETTINGS[:jobs].times { |index| one(args_of(index)) } if ENQUEUERS.size > 1

  delay = SETTINGS.fetch(:delaySeconds, 0)
  schedule = delay.zero? ? {} : {"at" => Time.now.to_f + delay}
  Sidekiq::Client.push_bulk({"class" => BenchWorker, "args" => args_from(0, SETTINGS[:jobs]), **schedule})
  nil
end

def first
  one(args_of(0))
  clock - LOADED_AT
end

def burst
  fill
  BenchWorker.perform_bulk(Array.new(SETTINGS[:slowJobs]) { |index| [TEXT, index, {"due" => clock}] })
end

def flood = {warmUpJobs: flood_for(WARM_UP_SECONDS)[:jobs], **flood_for(SETTINGS[:seconds])}

def trickle
  delay = SETTINGS.fetch(:delaySeconds, 0)
  SETTINGS[:jobs].times do |index|
    args = ["a string", index, {"due" => clock + delay * 1000}]
    delay.zero? ? one(args) : BenchWorker.perform_in(delay, *args)
    sleep SETTINGS[:pauseMs] / 1000.0
  end
end

report("produced", send(SETTINGS[:mode]))
