scenario: 1
about: After three hours without a controller the latest slot runs, and the rest are on record as skipped.
runs: simulator
cronJobs:
  often: {schedule: "* * * * *"}
steps:
  - {at: 90s, controller: stop}
  - {at: 3h30s, controller: start}
for: 3h40s
expect:
  job: {slots: ["2025-01-01T00:01:00Z", "2025-01-01T03:00:00Z"]}
  cronjob:
    events: {TooManyMissedTimes: true, MissSchedule: "*from 2025-01-01T00:02:00Z to*"}
    records: {runs: {slots: {$contains: [{outcome: skipped, earlier: {from: "2025-01-01T00:02:00Z", count: 168}}]}}}
