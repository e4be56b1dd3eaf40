scenario: 1
about: The latest missed slot runs, however uneven the gaps between slots are.
start: 2025-06-15T00:00:00Z
cronJobs:
  twice: {schedule: "0,1 0 1 1 *"}
steps:
  - editStatus: {cronjob: {lastScheduleTime: $(now-400d)}}
  - after: 5s
expect:
  job: {slots: ["*-01-01T00:01:00Z"], conditions: {Complete: true}}
  cronjob: {status: {active: []}}
stock:
  differs: Stock looks back only about two of the first gap, and finds no slot.
  expect:
    job: {created: 0}
