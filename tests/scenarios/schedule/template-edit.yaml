scenario: 1
about: A change to the template reaches later Jobs only.
runs: simulator
cronJobs:
  often: {schedule: "* * * * *", jobTemplate: {spec: {backoffLimit: 1}}}
steps:
  - at: 90s
    cronJobs: {often: {jobTemplate: {spec: {backoffLimit: 2}}}}
for: 150s
expect:
  job run=1: {spec: {backoffLimit: 1}}
  job run=2: {spec: {backoffLimit: 2}}
