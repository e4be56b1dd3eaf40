scenario: 1
about: A pod that loses the label of its Job's generated selector is released uncounted, and replaced.
jobs:
  work: {backoffLimit: 0}
pods:
  - {attempt: 1, do: run forever}
steps:
  - when: {job: {status: {ready: 1}}}
    edit: {pod: {metadata: {labels: {batch.kubernetes.io/controller-uid: null}}}}
expect:
  pod attempt=1: {metadata: {ownerReferences: null}, tracked: false}
  job: {conditions: {Complete: true}, status: {succeeded: 1, failed: 0}}
compare: [status]
