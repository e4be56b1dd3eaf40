scenario: 1
about: A deadline fires on time after the controller has restarted, with nothing else to wake it.
runs: jobwright
jobs:
  work: {activeDeadlineSeconds: 15}
pods:
  - do: run forever
steps:
  - {when: {job: {status: {ready: 1}, events: {SuccessfulCreate: true}}}, controller: restart}
  - expect: {job: {conditions: {Failed: DeadlineExceeded}}}
    between: 15s..15s
