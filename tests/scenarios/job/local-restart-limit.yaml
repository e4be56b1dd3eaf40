scenario: 1
about: Under OnFailure a Job fails when restarts reach the limit, those of init containers too.
jobs:
  main: {backoffLimit: 1, template: {spec: {restartPolicy: OnFailure}}}
  init: {backoffLimit: 1, template: {spec: {restartPolicy: OnFailure, initContainers: [{name: prepare}]}}}
pods:
  - {attempt: 1, do: fail}
  - {attempt: 1, container: init, do: fail}
  - do: run forever
  - {container: init, do: run forever}
expect:
  job: {conditions: {Failed: BackoffLimitExceeded}, status: {failed: 1}}
  pod: {created: 2, left: 0}
