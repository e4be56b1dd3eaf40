# The core with the bug is built by `cargo xtask components`.
scenario: 1
about: >-
  A core with a bug leaves status.terminating at 2 after the pods have gone. Swapping the core mends it, with no
  restart.
pods:
  - do: run forever, stop after 10s
steps:
  - swapCore: ../target/components/stale-counter.wasm
  - at: 20s
    suspend: job/report
    expect: {job: {status: {terminating: 2}}}
  - when: {pod: {left: 0}}
    expect: {job: {status: {terminating: 2}}}
    holds: 30s
  - swapCore: embedded
    expect: {job: {status: {terminating: 0}}}
for: 90s
---
apiVersion: batch/v1
kind: Job
metadata:
  name: report
spec:
  parallelism: 2
  completions: 2
  podReplacementPolicy: TerminatingOrFailed
  template:
    spec:
      restartPolicy: Never
      containers:
        - {name: report, image: example.com/report:1}
