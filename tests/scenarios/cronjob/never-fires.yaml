scenario: 1
about: A date that does not exist starts nothing, and draws a warning.
cronJobs:
  never: {schedule: "0 0 31 2 *"}
expect:
  cronjob: {events: {InvalidSchedule: true}}
  job: {created: 0}
