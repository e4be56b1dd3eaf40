scenario: 1
about: An injected ordinary container keeps the pod, and so the Job, running.
inject: {containers: [{name: mesh}]}
jobs: {work: {}}
expect:
  job: {status: {active: 1, ready: 0}, conditions: {Complete: false}}
  pod: {status: {containerStatuses: [{state: {terminated: {exitCode: 0}}}, {state: {running: "*"}}]}}
