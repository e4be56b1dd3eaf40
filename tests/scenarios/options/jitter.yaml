scenario: 1
about: Each run starts a stable while after its slot, and the starting deadline counts from then.
runs: simulator
cronJobs:
  spread: {schedule: "@hourly", startingDeadlineSeconds: 10, options: {jitter: 30m}}
for: 151m
expect:
  job: {slots: ["2025-01-01T01:00:00Z", "2025-01-01T02:00:00Z"]}
  job run=1: {createdAt: 1h11s..90m}
  cronjob: {events: {MissSchedule: false}}
