scenario: 1
about: A slot whose name a foreign Job has does not start, and later slots do.
runs: simulator
jobs: {often-28928161: {}}
cronJobs:
  often: {schedule: "* * * * *"}
for: 150s
expect:
  job/often: {names: [often-28928162]}
