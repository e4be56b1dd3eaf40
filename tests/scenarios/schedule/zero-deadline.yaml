scenario: 1
about: A starting deadline of 0 lets nothing run.
runs: simulator
cronJobs:
  often: {schedule: "* * * * *", startingDeadlineSeconds: 0}
for: 5m
expect:
  job: {created: 0}
