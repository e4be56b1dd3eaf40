scenario: 1
about: Lowering a TTL takes effect, and so does removing one.
jobs:
  lowered: {ttlSecondsAfterFinished: 86400}
  removed: {ttlSecondsAfterFinished: 20}
steps:
  - when: {job: {conditions: {Complete: true}}}
    edit:
      job/lowered: {spec: {ttlSecondsAfterFinished: 1}}
      job/removed: {spec: {ttlSecondsAfterFinished: null}}
  - after: 22s
expect:
  job/lowered: {left: 0}
  job/removed: {left: 1}
