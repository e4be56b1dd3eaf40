scenario: 1
about: The TTL of a Job that another controller runs is honoured too, but not on an interim condition.
jobs:
  work: {managedBy: example.com/other, ttlSecondsAfterFinished: 0}
steps:
  - editStatus:
      job: {startTime: $(now), conditions: [{type: FailureTarget, status: "True", lastTransitionTime: $(now)}]}
    expect: {job: {left: 1}}
    holds: 3s
  - editStatus:
      job:
        conditions:
          - {type: FailureTarget, status: "True", lastTransitionTime: $(now)}
          - {type: Failed, status: "True", lastTransitionTime: $(now)}
expect:
  job: {left: 0}
