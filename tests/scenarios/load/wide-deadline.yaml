scenario: 1
about: A deadline ends a hundred running pods, and each counts as failed once.
# Stock drops all of an object's events after the first 25.
compare: [status, pods]
jobs:
  # A busy stock controller can count the pods that it has deleted against a lower backoffLimit, and give that as the reason.
  work: {completions: 100, parallelism: 100, activeDeadlineSeconds: 40, backoffLimit: 100}
pods:
  - do: run forever
expect:
  job: {conditions: {Failed: DeadlineExceeded}, status: {failed: 100}}
  pod: {created: 100, left: 0}
