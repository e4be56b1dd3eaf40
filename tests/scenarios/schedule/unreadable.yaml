scenario: 1
about: A schedule or a zone that cannot be read starts nothing, and draws a warning. Pruning goes on.
runs: simulator
cronJobs:
  words: {schedule: "* * * * *"}
  zone: {schedule: "* * * * *"}
steps:
  - at: 90s
    cronJobs: {words: {schedule: soon, successfulJobsHistoryLimit: 0}, zone: {timeZone: Mars/Olympus}, new: {schedule: soon}}
for: 5m
expect:
  job: {created: 2, left: 1}
  cronjob/words: {events: {UnParseableCronJobSchedule: true}}
  cronjob/new: {events: {UnparseableSchedule: true}}
  cronjob/zone: {events: {UnknownTimeZone: true}}
