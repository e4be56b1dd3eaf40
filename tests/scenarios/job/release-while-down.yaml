scenario: 1
about: A pod that loses its label while the controller is down is released when that is back.
mode: opt-in
runs: jobwright
jobs:
  work: {managedBy: jobwright.dev/controller, backoffLimit: 0}
pods:
  - {attempt: 1, do: run forever}
steps:
  - {when: {job: {status: {ready: 1}}}, controller: stop}
  - edit: {pod: {metadata: {labels: {batch.kubernetes.io/controller-uid: null}}}}
  - controller: start
expect:
  pod attempt=1: {metadata: {ownerReferences: null}, tracked: false}
  job: {conditions: {Complete: true}, status: {succeeded: 1, failed: 0}}
