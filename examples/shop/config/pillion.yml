require: ./workers

routing_rules:
  - ['worker_resources=cpu_bound', cpu_bound]
  - ['urgency=high', urgent]
  - ['queue_namespace=cronjob', null]
  - ['*', pillion]

# One process for each line. Ruby serves `default`.
queue_groups:
  - [urgent, urgent, pillion, cronjob]
  - cpu_bound

feature_categories: [orders, invoices]
