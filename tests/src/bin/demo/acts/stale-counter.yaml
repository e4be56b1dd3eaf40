scenario: 1
jobs:
  report: {completions: 2, parallelism: 2}
pods:
  - do: run forever, stop after 3s
steps:
  - {when: {job: {status: {ready: 2}}}, suspend: job}
expect:
  pod: {left: 0}
  job: {status: {terminating: 2}}
