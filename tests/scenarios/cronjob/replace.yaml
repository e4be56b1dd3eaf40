scenario: 1
about: Under Replace the active Job is deleted, and the new one does not wait for the old pod.
cronJobs:
  often: {schedule: "* * * * *", suspend: true, concurrencyPolicy: Replace}
pods:
  - do: run forever, stop after 10s
steps:
  - editStatus: {cronjob: {lastScheduleTime: $(now-61s)}}
  - resume: cronjob
  - {when: {cronjob: {status: {active: [{name: $(name job run=2)}]}}}, suspend: cronjob}
expect:
  cronjob: {status: {active: [{name: $(name job run=2)}]}, events: {SuccessfulDelete: true}}
  job run=2: {status: {ready: 1}}
  pod: {left: 1}
# If a minute turns at the very start, the first Job is replaced before it has a pod.
compare: [status]
