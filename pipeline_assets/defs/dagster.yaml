telemetry:
  enabled: false

# The UI has no login, and no business with other hosts.
nux:
  enabled: false

# A small source runs in less than the default five seconds between looks at the queue.
run_queue:
  dequeue_interval_seconds: 1

concurrency:
  runs:
    max_concurrent_runs: 6
    # A source's second run waits in the queue, where it takes no slot from the others.
    tag_concurrency_limits:
      - key: pipeline/source
        value: {applyLimitPerUniqueValue: true}
        limit: 1

# Ends a run whose worker never started.
run_monitoring:
  enabled: true

# The sensors tick every minute, and their history would grow without end.
retention:
  sensor:
    purge_after_days: {skipped: 2, success: 30, failure: 30}
