scenario: 1
about: Time spent suspended does not count towards the deadline.
jobs:
  work: {activeDeadlineSeconds: 25}
pods:
  - {attempt: 1, do: run forever}
steps:
  - {when: {job: {status: {ready: 1}}}, suspend: job}
  - {after: 27s, resume: job}
expect:
  job: {conditions: {Complete: true}}
stock:
  differs: Stock tests the deadline against the old start time, and fails the Job as it is resumed.
  expect:
    job: {conditions: {Failed: DeadlineExceeded}}
