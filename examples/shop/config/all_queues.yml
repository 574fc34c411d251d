# Written by `pillion queues generate`. Change the workers or the routing rules, not this file.
- :name: pillion
  :worker_name: Invoices::RenderWorker
  :feature_category: invoices
  :has_external_dependencies: false
  :urgency: medium
  :resource_boundary: cpu
  :weight: 1
  :idempotent: true
  :tags: []
  :queue_namespace: null
- :name: cronjob
  :worker_name: Orders::ExpireWorker
  :feature_category: orders
  :has_external_dependencies: false
  :urgency: low
  :resource_boundary: unknown
  :weight: 1
  :idempotent: true
  :tags: []
  :queue_namespace: cronjob
- :name: pillion
  :worker_name: Orders::PlaceWorker
  :feature_category: orders
  :has_external_dependencies: false
  :urgency: high
  :resource_boundary: unknown
  :weight: 1
  :idempotent: true
  :tags: []
  :queue_namespace: null
- :name: pillion
  :worker_name: Orders::TaxWorker
  :feature_category: orders
  :has_external_dependencies: false
  :urgency: low
  :resource_boundary: unknown
  :weight: 1
  :idempotent: true
  :tags: []
  :queue_namespace: null
