# An example of config/schedule.yml, which `pillion` reads if it exists. The form is sidekiq-cron's, and both can load
# one file. Pillion fires the entries whose class is one of its workers or a remoteWorker, and leaves the rest to Ruby.
# sidekiq-cron refuses a file with no entry, as this one is until you take the comment marks off one.

# The key is the entry's name. Only class and cron are required. With no time zone, times are in UTC.
# expire_sessions:
#   class: ExpireSessionsWorker
#   cron: '*/15 * * * *'

# An entry that Ruby loads too must state its time zone and its queue.
# weekly_report:
#   class: ReportWorker
#   cron: '30 6 * * mon Europe/Berlin'
#   queue: reports
#   args: [weekly, { format: pdf }]
#   description: Mails last week's figures

# This job runs as organization 7, and is skipped while that is in maintenance.
# invoice_acme:
#   class: InvoiceWorker
#   cron: '0 4 L * *'
#   organization_id: 7

# This one waits for `pillion cron enable reindex`.
# reindex:
#   class: ReindexWorker
#   cron: '@daily'
#   status: disabled
