# Written by `pillion queues generate`. Change the workers or the routing rules, not this file.
:queues:
  - - cpu_bound
    - 1
  - - cronjob
    - 1
  - - pillion
    - 1
  - - urgent
    - 1
