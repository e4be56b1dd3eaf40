scenario: 1
about: As on stock, an edit starts nothing at once, and the old timer then finds a past slot of the new schedule.
runs: simulator
cronJobs:
  daily: {schedule: "0 23 * * *"}
steps:
  - at: 12h
    cronJobs: {daily: {schedule: "0 5 * * *"}}
for: 24h
expect:
  job: {slots: ["2025-01-01T05:00:00Z"], createdAt: 23h..23h}
