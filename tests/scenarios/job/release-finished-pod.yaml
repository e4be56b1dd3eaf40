scenario: 1
about: A counted pod that loses its label is released too, so that it outlives its Job. It stays counted.
mode: opt-in
runs: jobwright
jobs:
  work: {managedBy: jobwright.dev/controller, completions: 2}
pods:
  - {attempt: 2, do: run forever}
steps:
  - when: {job: {status: {succeeded: 1, ready: 1}}}
    edit: {pod attempt=1: {metadata: {labels: {batch.kubernetes.io/controller-uid: null}}}}
expect:
  pod attempt=1: {metadata: {ownerReferences: null}}
  job: {status: {succeeded: 1, active: 1}}
