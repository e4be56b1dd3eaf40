scenario: 1
about: Why pods are refused stays on the Job for as long as they are.
runs: jobwright
steps:
  - refusePods: true
  - jobs: {work: {}}
    expect: {job: {conditions: {jobwright.dev/Stalled: {reason: PodCreationRefused, message: "*not allowed*"}}}}
  - refusePods: false
expect:
  job: {conditions: {Complete: true, jobwright.dev/Stalled: false}, status: {failed: 0}}
