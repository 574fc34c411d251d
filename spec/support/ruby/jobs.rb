# The jobs that every Ruby snippet and Sidekiq process of the specs knows.
require "sidekiq"

# Appends its jid and arguments to the list "ruby:ran". The arguments are kept as JSON text, which shows 1.0 and 64-bit
# integers as Ruby saw them.
class RecordingJob
  include Sidekiq::Job

  def perform(*args)
    Sidekiq.redis { |redis| redis.rpush("ruby:ran", JSON.generate(jid: jid, args: JSON.generate(args))) }
  end
end

class FailingJob
  include Sidekiq::Job

  def perform(message)
    raise ArgumentError, message
  end
end

# Does what a Sidekiq process's poller does on each round, without its random wait.
def promote_due_jobs
  require "sidekiq/scheduled"
  settings = Sidekiq.respond_to?(:default_configuration) ? [Sidekiq.default_configuration] : []
  Sidekiq::Scheduled::Enq.new(*settings).enqueue_jobs
  nil
end
