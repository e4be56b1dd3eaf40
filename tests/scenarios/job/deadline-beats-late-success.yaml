scenario: 1
about: As on stock, a deadline that is seen together with the last success fails the Job.
runs: simulator
jobs:
  work: {activeDeadlineSeconds: 60}
pods:
  - do: succeed after 55s
steps:
  - {at: 50s, controller: stop}
  - {at: 65s, controller: start}
expect:
  job: {conditions: {Failed: DeadlineExceeded}, status: {succeeded: 1}}
