scenario: 1
about: A CronJob that takes the name of a deleted one neither prunes nor counts the Jobs of the first.
runs: simulator
cronJobs:
  often: {schedule: "* * * * *"}
steps:
  - {at: 90s, delete: cronjob, propagation: Orphan}
  - when: {cronjob: {left: 0}}
    cronJobs: {often: {schedule: "* * * * *", successfulJobsHistoryLimit: 0}}
for: 200s
expect:
  job: {created: 3, left: 1}
  job/often-28928161: {left: 1}
