# Every replica reports the whole queue, so its gauges are combined with max.
groups:
  - name: keepsake
    rules:
      - alert: KeepsakeAbsent
        expr: absent(keepsake_jobs)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No replica reports. All are down, or are not being scraped.

      - alert: KeepsakeCallsFail
        expr: >-
          sum by (namespace) (rate(keepsake_call_duration_seconds_count{code=~"Internal|Unavailable|DeadlineExceeded"}[5m]))
          / sum by (namespace) (rate(keepsake_call_duration_seconds_count[5m])) > 0.05
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Over 5% of calls fail. Check PostgreSQL and the model provider.

      - alert: KeepsakeStoreUnavailable
        expr: sum by (namespace) (rate(keepsake_refusals_total{reason="STORE_UNAVAILABLE"}[5m])) > 0
        for: 6m
        labels: { severity: critical }
        annotations:
          summary: Gateways cannot check keys, because PostgreSQL does not answer.

      - alert: KeepsakeShedsLoad
        expr: sum by (namespace) (rate(keepsake_call_duration_seconds_count{code="ResourceExhausted"}[5m])) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Gateways turn calls away for want of room. Add gateways.

      - alert: KeepsakeRecallIsSlow
        expr: >-
          histogram_quantile(0.95,
            sum by (namespace, le) (rate(keepsake_call_duration_seconds_bucket{call="recall"}[5m]))) > 0.5
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Recall's p95 is over 500 ms. Look at the stages and the index cache's hits.

      - alert: KeepsakeJobsWait
        expr: >-
          max by (namespace, lane) (keepsake_job_wait_seconds{lane="quick"}) > 60
          or max by (namespace, lane) (keepsake_job_wait_seconds{lane="model"}) > 600
          or max by (namespace, lane) (keepsake_job_wait_seconds{lane="upkeep"}) > 21600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Jobs of the lane {{ $labels.lane }} wait too long. Writers are down or too few.

      - alert: KeepsakeJobsRetry
        expr: >-
          sum by (namespace, kind) (rate(keepsake_job_attempts_total{outcome="retry"}[10m]))
          / sum by (namespace, kind) (rate(keepsake_job_attempts_total[10m])) > 0.5
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Most {{ $labels.kind }} jobs fail and are tried again. A provider or Redis may be down.

      - alert: KeepsakeJobsAreDead
        expr: max by (namespace, lane) (keepsake_jobs{state="dead"}) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Jobs were given up. ListJobs has the causes, and RequeueJob runs one again.
