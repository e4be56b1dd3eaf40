scenario: 1
about: A slot that is older than the starting deadline does not run.
start: 2025-06-15T00:00:00Z
cronJobs:
  yearly: {schedule: "@yearly", startingDeadlineSeconds: 60}
steps:
  - editStatus: {cronjob: {lastScheduleTime: $(now-400d)}}
for: 6s
expect:
  job: {created: 0}
