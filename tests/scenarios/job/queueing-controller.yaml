scenario: 1
about: A queueing controller suspends a running Job, clears its start time, edits its template and resumes it.
jobs: {work: {}}
pods:
  - {attempt: 1, do: run forever}
steps:
  - {when: {job: {status: {ready: 1}}}, suspend: job}
  - when: {job: {conditions: {Suspended: true}, status: {active: 0, terminating: 0}}, pod: {left: 0}}
    editStatus: {job: {startTime: null}}
    expect: {job: {status: {startTime: null}}}
    holds: 3s
  - edit: {job: {spec: {suspend: false, template: {spec: {nodeSelector: {pool: spot}}}}}}
expect:
  job: {conditions: {Complete: true}, status: {failed: 0}}
  pod attempt=2: {spec: {nodeSelector: {pool: spot}}}
