scenario: 1
about: A Job that used up its deadline unscheduled keeps the scheduler's reason.
runs: jobwright
jobs:
  work: {activeDeadlineSeconds: 6}
pods:
  - do: never schedule
expect:
  job:
    conditions: {FailureTarget: DeadlineExceeded}
    records:
      failures:
        pods: [{node: null, reason: Unschedulable, warnings: ["FailedScheduling*"], stopped: {by: jobwright}}]
compare: []
