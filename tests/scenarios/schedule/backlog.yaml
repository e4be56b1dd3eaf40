scenario: 1
about: Jobs whose pods are refused pile up under Allow, each saying why, and all run once pods are allowed.
runs: simulator
cronJobs:
  often: {schedule: "* * * * *", successfulJobsHistoryLimit: 20}
steps:
  - refusePods: true
  - at: 10m30s
    expect: {job: {created: 10, conditions: {jobwright.dev/Stalled: PodCreationRefused}}}
  - {refusePods: false, suspend: cronjob}
expect:
  job: {conditions: {Complete: true, jobwright.dev/Stalled: false}}
