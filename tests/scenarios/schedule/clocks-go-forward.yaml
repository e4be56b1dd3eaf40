scenario: 1
about: A time that a clock change skips does not run that day, unless dst is once.
runs: simulator
start: 2022-03-12T12:00:00Z
cronJobs:
  stock: {schedule: "0 2 * * *", timeZone: America/New_York}
  once: {schedule: "0 2 * * *", timeZone: America/New_York, options: {dst: once}}
for: 2d
expect:
  job/stock: {slots: ["2022-03-14T02:00:00-04:00"]}
  job/once: {slots: ["2022-03-13T03:00:00-04:00", "2022-03-14T02:00:00-04:00"]}
