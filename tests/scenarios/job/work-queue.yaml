scenario: 1
about: After the first success in a work queue no pod is replaced, and the Job completes when the rest have ended.
jobs:
  queue: {parallelism: 3}
pods:
  - {attempt: 1, do: succeed after 3s}
  - do: run forever
steps:
  - when: {job: {status: {succeeded: 1, ready: 2}}}
    delete: pod attempt=2
    expect: {job: {status: {failed: 1, active: 1}, conditions: {Complete: false}}}
    holds: 12s
  - delete: pod attempt=3
expect:
  job: {conditions: {Complete: CompletionsReached}, status: {succeeded: 1, failed: 2}}
  pod: {created: 3}
