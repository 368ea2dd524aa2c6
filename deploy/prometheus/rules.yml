# docs/guides/operations.md says what to do about each.
groups:
  - name: stream-fim
    rules:
      - alert: StreamFimNoWorker
        expr: absent(stream_fim_ready == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker is ready, so no event is published.

      - alert: StreamFimWorkerDown
        expr: up{job="stream-fim"} == 0 or stream_fim_ready == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Worker {{ $labels.instance }} is down or not ready.

      - alert: StreamFimFallingBehind
        expr: |
          sum by (stage) (stream_fim_lag_offsets unless stream_fim_gathering == 1) > 1000
          and sum by (stage) (deriv(stream_fim_lag_offsets[10m]) unless stream_fim_gathering == 1) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The lag of the {{ $labels.stage }} stage keeps growing.

      - alert: StreamFimWindowStale
        expr: max(stream_fim_event_time_delay_seconds) > 1800
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The window is over half an hour later in closing than it should be.

      - alert: StreamFimRejectingRecords
        expr: |
          sum(rate(stream_fim_records_total{outcome!~"counted|empty|duplicate"}[10m]))
          > 0.01 * sum(rate(stream_fim_records_total[10m]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of records are rejected.

      - alert: StreamFimOverBudget
        expr: sum(stream_fim_scopes_over_budget) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: The pattern budget holds a threshold above the one configured.

      - alert: StreamFimTasksFailing
        expr: sum(increase(stream_fim_task_failures_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Transactions keep failing.
