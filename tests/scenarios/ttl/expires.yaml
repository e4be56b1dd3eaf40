scenario: 1
about: A finished Job is deleted with its pods once its TTL has passed, whichever way it ended.
jobs:
  good: {ttlSecondsAfterFinished: 6}
  bad: {ttlSecondsAfterFinished: 0, backoffLimit: 0}
pods:
  - {job: bad, do: fail}
steps:
  - expect: {job/good: {left: 0}}
    between: 7s..7s
expect:
  job: {created: 2, left: 0}
  pod: {created: 2, left: 0}
# A Job that goes at once may be gone before its last event is sent.
compare: [status, pods]
