# What a job does, by the name in SETTINGS[:job]. ../node/jobs.js has the same ones.
require_relative "runtime"

Sidekiq.configure_server do |config|
  config.logger.level = :warn unless SETTINGS[:jobLogs]
  # The default for one process. Stating it spares the ten seconds before the first poll.
  config[:poll_interval_average] = 5
end

$finished = 0
$waits = []

class BenchWorker
  def count(_text, _index, _details)
    finished = $finished += 1
    report("first") if finished == 1
    report("last") if finished == SETTINGS[:jobs]
  end

  def time(_text, index, details)
    return report("first") unless details["due"]

    report("last", $waits) if $waits.push([index, clock - details["due"]]).size == SETTINGS[:jobs]
  end

  def wait(_text, index, _details)
    sleep SETTINGS[:jobMs] / 1000.0
    report("finished", index)
  end

  alias_method :perform, SETTINGS[:job]
end
