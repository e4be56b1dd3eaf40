scenario: 1
about: A slot that is lost to the starting deadline draws one event and stays on record, across restarts too.
runs: simulator
cronJobs:
  hourly: {schedule: "@hourly", startingDeadlineSeconds: 60}
steps:
  - {at: 59m, controller: stop}
  - {at: 65m, controller: start}
  - {at: 70m, controller: restart}
for: 80m
expect:
  job: {created: 0}
  cronjob:
    events: {MissSchedule: 1}
    records: {runs: {slots: [{at: "2025-01-01T01:00:00Z", outcome: skipped, why: TooLate}], next: "2025-01-01T02:00:00Z"}}
