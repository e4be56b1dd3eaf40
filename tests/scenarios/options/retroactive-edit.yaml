scenario: 1
about: With retroactive off, an edit never runs a past slot of the new schedule.
runs: simulator
cronJobs:
  daily: {schedule: "0 9 * * *", options: {retroactive: false}}
steps:
  - at: 12h
    cronJobs: {daily: {schedule: "0 11 * * *"}}
  - {at: 13h, controller: restart}
for: 36h
expect:
  job: {slots: ["2025-01-01T09:00:00Z", "2025-01-02T11:00:00Z"]}
