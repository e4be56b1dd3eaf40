scenario: 1
about: status.ready counts only the pods that are ready.
jobs:
  work: {completions: 3, parallelism: 3}
pods:
  - {attempt: 1, do: never ready}
  - do: run forever
expect:
  job: {status: {active: 3, ready: 2}}
