scenario: 1
jobs:
  export: {completions: 2, parallelism: 2, activeDeadlineSeconds: 3}
pods:
  - do: run forever, stop after 3s
steps:
  - expect: {job: {status: {terminating: 2}}}
for: 7s
expect:
  job: {conditions: {Failed: DeadlineExceeded}, status: {terminating: 0}}
