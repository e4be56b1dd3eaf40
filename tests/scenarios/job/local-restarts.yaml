scenario: 1
about: Under OnFailure a container restarts in its pod, and the Job still completes.
jobs:
  work: {template: {spec: {restartPolicy: OnFailure}}}
pods:
  - {attempt: 1, do: fail}
expect:
  job: {conditions: {Complete: true}, status: {failed: 0}}
  pod: {created: 1, status: {containerStatuses: [{restartCount: 1}]}}
