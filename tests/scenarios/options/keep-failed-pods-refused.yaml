scenario: 1
about: A pod that may not be patched to stop is deleted after all.
runs: jobwright
jobs:
  work: {options: {keep-failed-pods: true}}
pods:
  - do: run forever
steps:
  - {when: {job: {status: {ready: 1}}}, refusePodUpdates: true}
  - jobs: {work: {activeDeadlineSeconds: 1}}
  - {when: {pod: {metadata: {deletionTimestamp: "*"}}}, refusePodUpdates: false}
expect:
  job: {conditions: {Failed: DeadlineExceeded}, status: {failed: 1}}
  pod: {left: 0}
