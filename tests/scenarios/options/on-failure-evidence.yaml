scenario: 1
about: Under OnFailure the last exit is on record before the pod is deleted.
runs: jobwright
jobs:
  work: {backoffLimit: 1, template: {spec: {restartPolicy: OnFailure}}}
pods:
  - {attempt: 1, do: exit 9, message: out of quota}
  - do: run forever
expect:
  job:
    conditions: {Failed: true}
    records: {failures: {pods: [{containers: [{lastState: {terminated: {exitCode: 9, message: out of quota}}}]}]}}
  pod: {left: 0}
