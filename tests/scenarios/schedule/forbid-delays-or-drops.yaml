scenario: 1
about: A blocked slot starts when the blocker ends, unless its starting deadline has passed. The record says which.
runs: simulator
cronJobs:
  late: {schedule: "*/5 * * * *", concurrencyPolicy: Forbid}
  lost: {schedule: "*/5 * * * *", concurrencyPolicy: Forbid, startingDeadlineSeconds: 60}
pods:
  - {run: 1, do: succeed after 7m}
for: 14m
expect:
  job/late run=2: {createdAt: 12m..12m}
  job/lost: {created: 1}
  cronjob/late: {records: {runs: {slots: [{outcome: succeeded}, {lateSeconds: 120, why: Forbid, blocker: "late-*"}]}}}
  cronjob/lost:
    records: {runs: {slots: [{outcome: succeeded}, {outcome: skipped, why: Forbid, blocker: "lost-*"}]}}
    events: {MissSchedule: "*00:10:00Z*lost-28928165*"}
