scenario: 1
about: With record off a Job gets no record of its failures.
runs: jobwright
jobs:
  work: {backoffLimit: 0, options: {record: false}}
pods:
  - do: fail
expect:
  job: {conditions: {Failed: true}, records: {failures: null}}
