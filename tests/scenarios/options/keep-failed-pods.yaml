scenario: 1
about: A failing Job stops its running pods instead of deleting them. They count as active until they have ended.
runs: jobwright
jobs:
  work: {completions: 2, parallelism: 2, options: {keep-failed-pods: true}}
pods:
  - do: run forever, stop after 6s
steps:
  - {when: {job: {status: {ready: 2}}}, jobs: {work: {activeDeadlineSeconds: 2}}}
  - expect: {job: {conditions: {FailureTarget: true, Failed: false}, status: {active: 2}}, pod: {tracked: true}}
expect:
  job:
    conditions: {Failed: DeadlineExceeded}
    status: {failed: 2}
    records: {failures: {pods: [&stopped {stopped: {by: jobwright, reason: DeadlineExceeded}}, *stopped]}}
  pod: {left: 2, status: {phase: Failed}, tracked: false}
