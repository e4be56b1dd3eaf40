scenario: 1
about: Under the policy Failed, a pod on a dead node is not replaced until its Node is deleted.
runs: simulator
jobs:
  work: {podReplacementPolicy: Failed}
pods:
  - {attempt: 1, do: run forever}
steps:
  - {when: {job: {status: {ready: 1}}}, loseNode: pod}
  - expect:
      job: {status: {terminating: 1}, conditions: {jobwright.dev/Stalled: {reason: PodStuckTerminating, message: "*node-1*"}}}
      pod: {created: 1}
    holds: 2h
  - removeNode: pod
expect:
  job: {conditions: {Complete: true, jobwright.dev/Stalled: false}, status: {failed: 1}}
