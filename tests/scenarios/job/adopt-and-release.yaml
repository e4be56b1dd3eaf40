scenario: 1
about: A matching pod without a controller is adopted. A pod that stops matching is released uncounted, and replaced.
jobs:
  work:
    completions: 2
    parallelism: 2
    manualSelector: true
    selector: {matchLabels: {app: shop}}
    template: {metadata: {labels: {app: shop}}}
pods:
  - do: run forever
steps:
  - when: {job: {status: {ready: 2}}}
    edit: {pod attempt=1: {metadata: {ownerReferences: null}}}
    expect: {pod attempt=1: {metadata: {ownerReferences: [{uid: $(uid job), controller: true}]}}}
  - when: {job: {status: {active: 2, ready: 2, terminating: 0}}}
    edit: {pod: {metadata: {labels: {app: null}}}}
expect:
  pod attempt=1: {metadata: {ownerReferences: null}, tracked: false}
  job: {status: {ready: 2, failed: 0}}
# While a pod has no owner, a controller may or may not replace it.
compare: [status]
