scenario: 1
about: When both day fields are restricted, either one is enough.
runs: simulator
cronJobs:
  both: {schedule: "0 18 1-2 * TUE", successfulJobsHistoryLimit: 0}
for: 9d
expect:
  job: {slots: ["2025-01-01T18:00:00Z", "2025-01-02T18:00:00Z", "2025-01-07T18:00:00Z"]}
