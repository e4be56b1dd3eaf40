scenario: 1
about: A Job that takes the name of a deleted one starts clean.
jobs: {work: {backoffLimit: 0}}
pods:
  - do: run forever, stop after 5s
steps:
  - {when: {job: {status: {ready: 1}}}, delete: job}
  - {when: {job: {left: 0}}, jobs: {work: {backoffLimit: 0, metadata: {labels: {second: "yes"}}}}}
expect:
  job: {created: 2, status: {ready: 1, failed: 0, terminating: 0}}
  pod: {created: 2, left: 1}
