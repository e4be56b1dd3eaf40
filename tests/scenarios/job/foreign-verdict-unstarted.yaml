scenario: 1
about: A suspended Job that never started can still be failed by another writer.
jobs:
  work: {suspend: true}
steps:
  - when: {job: {conditions: {Suspended: true}}}
    editStatus: {job: {conditions: [{type: FailureTarget, status: "True", reason: Cancelled}]}}
  - after: 5s
expect:
  job: {conditions: {Failed: Cancelled}}
stock:
  differs: Stock sends a finished status without a start time, which the server refuses until the Job is resumed.
  expect:
    job: {conditions: {Failed: false}}
