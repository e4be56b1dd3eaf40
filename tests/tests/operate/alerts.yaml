# Unit tests of the alert rules, for `promtool test rules`.
rule_files: [../../../deploy/chart/files/alerts.yaml]
tests:
  - name: a healthy controller raises nothing, whatever other programs' requests do
    interval: 1m
    input_series:
      - {series: 'jobwright_leader{job="jobwright", instance="a"}', values: 1x30}
      - {series: 'jobwright_leader{job="jobwright", instance="b"}', values: 0x30}
      - {series: 'rest_client_requests_total{job="jobwright", instance="a", code="200"}', values: 0+60x30}
      - {series: 'rest_client_requests_total{job="kubelet", instance="n", code="500"}', values: 0+60x30}
      - {series: 'jobwright_planning_failures_total{cause="core"}', values: 0 0 1x28}
      - {series: jobwright_core_upgrade_refused, values: 0x30}
      - {series: 'jobwright_cronjob_failure_streak{namespace="ops", cronjob="backup"}', values: 2x30}
      - {series: 'jobwright_cronjob_last_lost_slot_timestamp_seconds{namespace="ops", cronjob="backup"}', values: -3600x30}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 17m, exp_samples: []}
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 30m, exp_samples: []}

  - name: a standby alone, or no replica at all, is an absent controller
    interval: 1m
    input_series:
      - {series: 'jobwright_leader{instance="b"}', values: 0x10 stale}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 8m
        exp_samples: &absent [{labels: '{alertname="JobwrightAbsent"}', value: 1}]
      - {expr: 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: 30m, exp_samples: *absent}

  - name: each lasting trouble raises its alert
    interval: 1m
    input_series:
      - {series: 'jobwright_leader{job="jobwright", instance="a"}', values: 1x30}
      - {series: 'rest_client_requests_total{job="jobwright", instance="a", code="200"}', values: 0+60x30}
      - {series: 'rest_client_requests_total{job="jobwright", instance="a", code="<error>"}', values: 0+20x30}
      - {series: 'jobwright_planning_failures_total{cause="guard"}', values: 0+1x30}
      - {series: jobwright_core_upgrade_refused, values: 1x30}
      - {series: 'jobwright_job_stalled{namespace="ops", job_name="etl", reason="ImageNotPulled"}', values: 1x30}
      - {series: 'jobwright_cronjob_failure_streak{namespace="ops", cronjob="backup"}', values: 3x30}
      - {series: 'jobwright_cronjob_last_lost_slot_timestamp_seconds{namespace="ops", cronjob="backup"}', values: 0x30}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="JobwrightRequestsFailing"}', value: 1}
          - {labels: '{alertname="JobwrightPlanningFailing"}', value: 1}
          - {labels: '{alertname="JobwrightCoreRefused"}', value: 1}
          - {labels: '{alertname="JobwrightJobStalled"}', value: 1}
          - {labels: '{alertname="JobwrightCronJobLostRun"}', value: 1}
          - {labels: '{alertname="JobwrightCronJobFailing"}', value: 1}
