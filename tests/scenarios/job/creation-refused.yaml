scenario: 1
about: Refused pods are reported and retried, and count as no failure.
steps:
  - refusePods: true
  - jobs: {work: {completions: 4, parallelism: 4}}
    expect: {job: {events: {FailedCreate: "*not allowed*"}}, pod: {created: 0}}
  - refusePods: false
expect:
  job: {conditions: {Complete: true}, status: {succeeded: 4, failed: 0}}
