scenario: 1
about: Shortening the deadline moves the timer. Time at parallelism 0 counts.
jobs:
  work: {parallelism: 0, completions: 1, activeDeadlineSeconds: 86400}
steps:
  - when: {job: {status: {startTime: "*"}}}
    jobs: {work: {activeDeadlineSeconds: 6}}
    expect: {job: {conditions: {Failed: DeadlineExceeded}}}
    between: 6s..6s
