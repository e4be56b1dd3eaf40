scenario: 1
about: A second pod of an index, and a pod with an invalid index, are deleted uncounted.
jobs:
  work: {completionMode: Indexed, completions: 3, parallelism: 3}
pods:
  - {index: 1, attempt: 1, do: never ready}
  - do: run forever
steps:
  - when: {job: {status: {active: 3, ready: 2}}}
    edit:
      pod index=1: {metadata: {annotations: {batch.kubernetes.io/job-completion-index: "0"}}}
      pod index=2: {metadata: {annotations: {batch.kubernetes.io/job-completion-index: "7"}}}
expect:
  job: {status: {ready: 3, failed: 0, terminating: 0}}
  pod: {created: 5, left: 3}
  pod index=0: {left: 1}
