scenario: 1
about: After a long outage only the latest slot runs, with a warning.
cronJobs:
  daily: {schedule: "17 3 * * *"}
pods:
  - do: run forever
steps:
  - editStatus: {cronjob: {lastScheduleTime: $(now-3650d)}}
  - {when: {cronjob: {status: {active: {$length: 1}}}}, suspend: cronjob}
expect:
  job: {created: 1, status: {ready: 1}}
  cronjob: {events: {TooManyMissedTimes: true}, status: {active: {$length: 1}}}
