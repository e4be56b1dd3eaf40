scenario: 1
about: A Job is named after its slot's minute, and starts on it.
runs: simulator
start: 2024-12-31T23:58:30Z
cronJobs:
  often: {schedule: "*/5 * * * *"}
for: 8m
expect:
  job: {names: [often-28928160, often-28928165]}
  job run=1: {createdAt: 90s..90s}
