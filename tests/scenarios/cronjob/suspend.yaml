scenario: 1
about: A suspended CronJob starts nothing. Resuming it runs the slot that it missed.
start: 2025-06-15T00:00:00Z
cronJobs:
  yearly: {schedule: "@yearly", suspend: true}
steps:
  - editStatus: {cronjob: {lastScheduleTime: $(now-400d)}}
    expect: {job: {created: 0}}
    holds: 5s
  - resume: cronjob
expect:
  job: {slots: ["*-01-01T00:00:00Z"], conditions: {Complete: true}}
  cronjob: {status: {active: [], lastSuccessfulTime: "*"}}
