scenario: 1
about: A suspended CronJob that hands its scheduling over runs, pauses by annotation, and is given up if it is resumed.
runs: beside-stock
mode: opt-in
cronJobs:
  yearly: {schedule: "@yearly", suspend: true, options: {scheduler: jobwright, paused: true}}
steps:
  - editStatus: {cronjob: {lastScheduleTime: $(now-400d)}}
    expect: {job: {created: 0}}
    holds: 4s
  - cronJobs: {yearly: {options: {paused: null}}}
    expect: {job: {conditions: {Complete: true}}, cronjob: {status: {active: [], lastSuccessfulTime: "*"}}}
  - resume: cronjob
expect:
  cronjob: {events: {SchedulerStoodDown: 1}}
  job: {created: 1}
