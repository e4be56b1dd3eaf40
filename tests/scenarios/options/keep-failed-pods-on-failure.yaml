scenario: 1
about: Under OnFailure the pod that used up the restarts stays, and the log of its failed run is kept.
runs: jobwright
jobs:
  work:
    backoffLimit: 1
    options: {keep-failed-pods: true, keep-logs: 10}
    template: {spec: {restartPolicy: OnFailure}}
pods:
  - {attempt: 1, do: exit 9 after 2s, logs: out of quota}
  - do: run forever
expect:
  job:
    conditions: {Failed: BackoffLimitExceeded}
    logs: "*out of quota*"
    records: {failures: {pods: [{containers: [{lastState: {terminated: {exitCode: 9}}}]}]}}
  pod: {left: 1, status: {phase: Failed}}
