scenario: 1
about: A FailureTarget that another writer sets is honoured, and that writer's other conditions are kept.
jobs: {work: {}}
pods:
  - do: run forever
steps:
  - when: {job: {status: {ready: 1}}}
    editStatus:
      job:
        conditions:
          - {type: example.com/Admitted, status: "True", reason: Quota}
          - {type: FailureTarget, status: "True", reason: Cancelled, message: By the operator}
expect:
  job: {conditions: {Failed: Cancelled, example.com/Admitted: Quota}, status: {failed: 1}}
