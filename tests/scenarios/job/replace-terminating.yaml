scenario: 1
about: By default a deleted pod counts as failed at once and for good, and its replacement overlaps it.
jobs: {work: {template: {spec: {terminationGracePeriodSeconds: 60}}}}
pods:
  - {attempt: 1, do: "run forever, stop with 0 after 30s"}
  - do: run forever
steps:
  - when: {job: {status: {ready: 1}}}
    delete: pod
    expect: {job: {status: {terminating: 1, failed: 1, active: 1}}}
expect:
  job: {status: {terminating: 0, failed: 1, succeeded: 0, ready: 1}}
