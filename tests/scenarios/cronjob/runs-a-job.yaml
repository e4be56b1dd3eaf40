scenario: 1
about: A due slot starts one Job from the template, and the status follows it. An old last slot makes one due at once.
start: 2025-06-15T00:00:00Z
cronJobs:
  yearly:
    schedule: "30 0 1 1 *"
    timeZone: Asia/Tokyo
    jobTemplate: {metadata: {labels: {app: shop}, annotations: {note: kept}}}
pods:
  - do: succeed after 5s
steps:
  - editStatus: {cronjob: {lastScheduleTime: $(now-400d)}}
    expect:
      cronjob:
        status: {active: [{kind: Job, name: "yearly-*", uid: $(uid job)}], lastScheduleTime: "*-12-31T15:30:00Z"}
expect:
  job:
    slots: ["*-01-01T00:30:00+09:00"]
    metadata: {labels: {app: shop}, annotations: {note: kept}, ownerReferences: [{uid: $(uid cronjob), controller: true}]}
  cronjob: {status: {active: [], lastSuccessfulTime: "*"}, events: {SuccessfulCreate: 1, SawCompletedJob: true}}
