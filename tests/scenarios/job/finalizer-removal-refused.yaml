scenario: 1
about: While a webhook refuses to let a finalizer go, the pod stays listed. Afterwards it is counted once.
steps:
  - refusePodUpdates: true
  - jobs: {work: {completions: 2, parallelism: 2}}
  - expect: {job: {status: {uncountedTerminatedPods: {succeeded: {$length: 1}}}}, pod attempt=1: {tracked: true}}
  - only: jobwright
    expect: {job: {events: {RequestRefused: "*not allowed*"}}}
  - refusePodUpdates: false
pods:
  - {attempt: 2, do: run forever}
expect:
  job: {status: {succeeded: 1, ready: 1, uncountedTerminatedPods: {succeeded: []}}}
  pod: {created: 2}
