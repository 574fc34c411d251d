# An example of config/pillion.yml, which `pillion` reads if it exists. Every key is optional.
# The form is that of sidekiq.yml, so keys may also be written as symbols (:concurrency:).
# Flags, environment variables and configure() each override this file.

# Files or folders of workers, loaded when -r is not given.
# require: ./workers

# How many jobs run at once. A value can come from an environment variable, with a default.
concurrency: ${PILLION_CONCURRENCY:-10}

# Seconds that a shutdown waits for running jobs before it hands them back.
timeout: 25

# Without this key, the process serves the queues of the workers that it loaded.
# With no weights, queues are served strictly in order; with weights, in proportion.
# queues:
#   - [critical, 2]
#   - pillion

# The first rule that matches a worker decides its queue. Processes that only enqueue read this key too.
# routing_rules:
#   - ['worker_resources=cpu_bound', cpu_bound]
#   - ['urgency=high', critical]

# For `pillion cluster`: the queues of each process.
# queue_groups:
#   - cpu_bound
#   - [critical, critical, pillion]

# For `pillion check`.
# feature_categories: [projects, billing]
# check_exceptions:
#   idempotent: [Billing::ChargeWorker]

# A capsule serves other queues with slots of its own.
# capsules:
#   one_at_a_time:
#     concurrency: 1
#     queues: [imports]

# A key in the section of the current environment (-e) replaces the one above.
production:
  concurrency: ${PILLION_CONCURRENCY:-30}
