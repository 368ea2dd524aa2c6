# promtool test rules deploy/prometheus/rules.test.yml
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: no worker is ready
    interval: 1m
    input_series:
      - {series: 'stream_fim_ready{instance="a"}', values: 1x9 0x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: StreamFimNoWorker, exp_alerts: []}
      - eval_time: 16m
        alertname: StreamFimNoWorker
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No worker is ready, so no event is published.

  - name: one of two workers is down
    interval: 1m
    input_series:
      - {series: 'up{job="stream-fim", instance="a"}', values: 1x30}
      - {series: 'up{job="stream-fim", instance="b"}', values: 1x4 0x30}
    alert_rule_test:
      - {eval_time: 14m, alertname: StreamFimWorkerDown, exp_alerts: []}
      - eval_time: 16m
        alertname: StreamFimWorkerDown
        exp_alerts:
          - exp_labels: {severity: warning, job: stream-fim, instance: b}
            exp_annotations:
              summary: Worker b is down or not ready.

  - name: lag that grows, and not lag that is being worked off or gathered
    interval: 1m
    input_series:
      - {series: 'stream_fim_lag_offsets{stage="collect", partition="0"}', values: 0+500x30}
      - {series: 'stream_fim_lag_offsets{stage="mine", partition="0"}', values: 90000-500x30}
      - {series: 'stream_fim_lag_offsets{stage="mine", partition="1"}', values: 0+900x30}
      - {series: 'stream_fim_gathering{stage="mine", partition="1"}', values: 1x30}
    alert_rule_test:
      - {eval_time: 15m, alertname: StreamFimFallingBehind, exp_alerts: []}
      - eval_time: 20m
        alertname: StreamFimFallingBehind
        exp_alerts:
          - exp_labels: {severity: warning, stage: collect}
            exp_annotations:
              summary: The lag of the collect stage keeps growing.

  - name: stream time stands still
    interval: 1m
    input_series:
      - {series: 'stream_fim_event_time_delay_seconds{shard="0"}', values: 0+60x60}
    alert_rule_test:
      - {eval_time: 40m, alertname: StreamFimWindowStale, exp_alerts: []}
      - eval_time: 50m
        alertname: StreamFimWindowStale
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The window is over half an hour later in closing than it should be.

  - name: rejected records, and not redelivered ones
    interval: 1m
    input_series:
      - {series: 'stream_fim_records_total{outcome="counted"}', values: 0+1000x60}
      - {series: 'stream_fim_records_total{outcome="duplicate"}', values: 0+500x60}
      - {series: 'stream_fim_records_total{outcome="late"}', values: 0x30 100+100x30}
    alert_rule_test:
      - {eval_time: 30m, alertname: StreamFimRejectingRecords, exp_alerts: []}
      - eval_time: 50m
        alertname: StreamFimRejectingRecords
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Over 1% of records are rejected.

  - name: over budget for an hour
    interval: 1m
    input_series:
      - {series: 'stream_fim_scopes_over_budget{shard="0"}', values: 1x70}
    alert_rule_test:
      - {eval_time: 59m, alertname: StreamFimOverBudget, exp_alerts: []}
      - eval_time: 61m
        alertname: StreamFimOverBudget
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations:
              summary: The pattern budget holds a threshold above the one configured.

  - name: failures that go on, and not a single takeover
    interval: 1m
    input_series:
      - {series: 'stream_fim_task_failures_total', values: 0x2 8x27 9+1x30}
    alert_rule_test:
      - {eval_time: 25m, alertname: StreamFimTasksFailing, exp_alerts: []}
      - eval_time: 55m
        alertname: StreamFimTasksFailing
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Transactions keep failing.
