scenario: 1
about: A bad image no longer holds a Forbid CronJob for ever.
runs: simulator
cronJobs:
  hourly: {schedule: "@hourly", concurrencyPolicy: Forbid, options: {pending-timeout: 10m}, jobTemplate: {spec: {backoffLimit: 1}}}
pods:
  - {run: 1, do: never pull}
for: 130m
expect:
  job run=1: {conditions: {Failed: BackoffLimitExceeded}}
  job run=2: {createdAt: 2h..2h, conditions: {Complete: true}}
