groups:
  - name: ringback
    rules:
      - alert: RingbackNotReady
        expr: ringback_ready == 0 or up{job="ringback"} == 0
        for: 1m
        annotations:
          summary: "{{ $labels.instance }} is down, or cannot reach its database or files."
      - alert: RingbackPartitionsUnowned
        expr: sum(ringback_partitions) < 256
        for: 2m
        annotations:
          summary: Some webhooks have no node to send them.
      - alert: RingbackFallingBehind
        expr: max(ringback_backlog_age_seconds{receiver="answering"}) > 300
        for: 5m
        annotations:
          summary: Webhooks wait over 5 minutes for a receiver that answers. Look for a rate limit, or add nodes.
      - alert: RingbackMostAttemptsFail
        expr: sum(rate(ringback_attempts_total{status!="succeeded"}[10m])) > 0.5 * sum(rate(ringback_attempts_total[10m])) > 1
        for: 10m
        annotations:
          summary: Over half of all attempts fail, which points to your own network or DNS.
      - alert: RingbackSlowCommits
        expr: histogram_quantile(0.99, sum by (le) (rate(ringback_commit_seconds_bucket[5m]))) > 0.25
        for: 10m
        annotations:
          summary: Commits take over 250 ms. Look at the disk or the database.
      - alert: RingbackServerErrors
        expr: sum(rate(ringback_http_request_seconds_count{code=~"5.."}[5m])) > 0.1
        for: 5m
        annotations:
          summary: Requests fail. The log has each one's cause.
      - alert: RingbackQueueWithoutWorkers
        expr: max by (queue) (ringback_queued_jobs) > 0 and max by (queue) (ringback_running_jobs) == 0
        for: 5m
        annotations:
          summary: "Jobs wait in {{ $labels.queue }}, and none runs."
      - alert: RingbackRejectedEvents
        expr: max(ringback_rejected_events) > 0
        annotations:
          summary: Events from SQL or NATS could not be accepted. GET /v1/rejections says why.
