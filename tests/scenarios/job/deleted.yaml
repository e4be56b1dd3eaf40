scenario: 1
about: However a Job is deleted, its pods lose their finalizers.
jobs: {background: {}, foreground: {}, orphan: {}}
pods:
  - do: run forever
steps:
  - {when: {job: {status: {ready: 1}}}, delete: job/background}
  - {delete: job/foreground, propagation: Foreground}
  - {delete: job/orphan, propagation: Orphan}
expect:
  job: {left: 0}
  pod: {created: 3, left: 1, tracked: false}
