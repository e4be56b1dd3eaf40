scenario: 1
about: A schedule is read in its own zone, or else in the controller's.
runs: simulator
localZone: Asia/Kolkata
cronJobs:
  local: {schedule: "0 12 * * *"}
  own: {schedule: "0 12 * * *", timeZone: America/Chicago}
for: 1d
expect:
  job/local: {slots: ["2025-01-01T06:30:00Z"]}
  job/own: {slots: ["2025-01-01T12:00:00-06:00"], createdAt: 18h..18h}
