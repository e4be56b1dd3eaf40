scenario: 1
cronJobs:
  backup:
    schedule: "@every 7s"
    concurrencyPolicy: Forbid
    startingDeadlineSeconds: 4
    jobTemplate:
      spec:
        backoffLimit: 0
        activeDeadlineSeconds: 3
        template: {spec: {terminationGracePeriodSeconds: 1, initContainers: [{name: proxy, restartPolicy: Always}]}}
pods:
  - do: sidecar never starts
  - {container: proxy, do: never stop}
expect:
  cronjob: {events: {MissSchedule: "*Forbid*"}}
