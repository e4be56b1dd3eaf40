scenario: 1
about: A deadline fires on time after the core was swapped.
runs: simulator
jobs:
  work: {activeDeadlineSeconds: 60}
pods:
  - do: run forever
steps:
  - {at: 30s, swapCore: same}
  - expect: {job: {conditions: {Failed: DeadlineExceeded}}}
    between: 60s..60s
