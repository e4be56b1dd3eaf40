scenario: 1
about: A Job that names another controller is left wholly alone.
jobs:
  work: {managedBy: example.com/other}
for: 6s
expect:
  job: {status: {startTime: null, conditions: null}, events: {SuccessfulCreate: false}}
  pod: {created: 0}
