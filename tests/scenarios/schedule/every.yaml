scenario: 1
about: An interval counts from the last slot. A starting deadline that is shorter than it does not stop it.
runs: simulator
start: 2025-01-01T00:00:20Z
cronJobs:
  interval: {schedule: "@every 90m", startingDeadlineSeconds: 60}
for: 200m
expect:
  job: {slots: ["2025-01-01T01:30:20Z", "2025-01-01T03:00:20Z"]}
