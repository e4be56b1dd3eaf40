scenario: 1
about: A time that a clock change repeats runs twice, unless dst is once. An hourly schedule keeps both.
runs: simulator
start: 2023-10-28T23:30:00Z
cronJobs:
  stock: {schedule: "0 2 * * *", timeZone: Europe/Berlin}
  once: {schedule: "0 2 * * *", timeZone: Europe/Berlin, options: {dst: once}}
  hourly: {schedule: "0 * * * *", timeZone: Europe/Berlin, options: {dst: once}}
for: 2h
expect:
  job/stock: {slots: ["2023-10-29T02:00:00+02:00", "2023-10-29T02:00:00+01:00"]}
  job/once: {slots: ["2023-10-29T02:00:00+02:00"]}
  job/hourly: {created: 2}
