scenario: 1
about: Deleting a CronJob removes its Jobs and their pods.
start: 2025-06-15T00:00:00Z
cronJobs:
  yearly: {schedule: "@yearly"}
pods:
  - do: run forever
steps:
  - editStatus: {cronjob: {lastScheduleTime: $(now-400d)}}
  - {when: {job: {status: {ready: 1}}}, delete: cronjob, propagation: Foreground}
expect:
  cronjob: {left: 0}
  job: {created: 1}
  pod: {created: 1, left: 0}
compare: [status, pods]
