# What a job does, by the name in SETTINGS[:job]. ../node/jobs.js has the same ones.
require_relative "runtime"

Sidekiq.configure_server do |config|
  config.logger.level = :warn unless SETTINGS[:jobLogs]
  # The default for one process. Stating it spares the ten seconds before the first poll.
  config[:poll_interval_average] = 5
end

$started = false
$finished = 0
$waits = []

class BenchWorker
  def count(_text, _index, _details)
    start
    finish
  end

  def pause(_text, index, _details)
    start
    sleep SETTINGS[:jobMs] / 1000.0 if (index % SETTINGS[:pauseEvery]).zero?
    finish
  end

  def fail(*args)
    count(*args)
    raise "This job always fails"
  end

  def occupy(_text, _index, details)
    return unless details["due"]

    report("started", clock - details["due"])
    sleep SETTINGS[:jobMs] / 1000.0
  end

  def time(_text, index, details)
    return start unless details["due"]

    report("last", $waits) if $waits.push([index, clock - details["due"]]).size == SETTINGS[:jobs]
  end

  def wait(_text, index, _details)
    sleep SETTINGS[:jobMs] / 1000.0
    report("finished", index)
  end

  alias_method :perform, SETTINGS[:job]

  private

  def start
    return if $started

    $started = true
    report("first")
  end

  def finish
    report("last") if ($finished += 1) == SETTINGS[:jobs]
  end
end
