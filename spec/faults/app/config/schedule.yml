eager:
  class: cron
  cron: '* * * * * *'
  args: [eager]
  date_as_argument: true
steady:
  class: cron
  cron: '*/5 * * * * *'
  args: [steady]
  date_as_argument: true
