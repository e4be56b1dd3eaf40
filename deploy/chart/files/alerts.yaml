groups:
  - name: jobwright
    rules:
      - alert: JobwrightAbsent
        expr: absent(jobwright_leader == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Jobwright replica is leading, so the Jobs that it manages stand still.
          description: Run `jobwright doctor`.
      - alert: JobwrightRequestsFailing
        expr: |
          sum(rate(rest_client_requests_total{code=~"401|429|5..|<error>"}[10m]) and on (job, instance) jobwright_leader)
            / sum(rate(rest_client_requests_total[10m]) and on (job, instance) jobwright_leader) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over a tenth of Jobwright's requests to the API server fail.
      - alert: JobwrightPlanningFailing
        expr: sum by (cause) (increase(jobwright_planning_failures_total[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Jobwright keeps failing to plan an object ({{ $labels.cause }}).
          description: The log and the PlanningFailed events name it.
      - alert: JobwrightCoreRefused
        expr: max(jobwright_core_upgrade_refused) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Jobwright does not run the core that it was asked to.
          description: Run `jobwright core status`.
      - alert: JobwrightJobStalled
        expr: max by (namespace, job_name, reason) (jobwright_job_stalled) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Job {{ $labels.namespace }}/{{ $labels.job_name }} cannot move ({{ $labels.reason }}).
          description: Run `jobwright explain job/{{ $labels.job_name }} -n {{ $labels.namespace }}`.
      - alert: JobwrightCronJobLostRun
        expr: time() - max by (namespace, cronjob) (jobwright_cronjob_last_lost_slot_timestamp_seconds) < 3600
        labels: {severity: warning}
        annotations:
          summary: CronJob {{ $labels.namespace }}/{{ $labels.cronjob }} lost a run in the last hour.
          description: Run `jobwright explain cronjob/{{ $labels.cronjob }} -n {{ $labels.namespace }}`.
      - alert: JobwrightCronJobFailing
        expr: max by (namespace, cronjob) (jobwright_cronjob_failure_streak) >= 3
        labels: {severity: warning}
        annotations:
          summary: CronJob {{ $labels.namespace }}/{{ $labels.cronjob }} has failed {{ $value }} times in a row.
          description: Run `jobwright explain cronjob/{{ $labels.cronjob }} -n {{ $labels.namespace }}`.
