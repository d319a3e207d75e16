# Each expression ends with its threshold.
groups:
  - name: waypost
    rules:
      - alert: WaypostDown
        expr: (sum(up{job="waypost"}) or vector(0)) < 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: No replica can be scraped.
          description: If the replicas are running, check that Prometheus has a token for /metrics.

      - alert: WaypostReplicaDown
        expr: up{job="waypost"} < 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."
          description: Read its log, and check whether it was killed for memory.

      - alert: WaypostCallsFailing
        expr: |
          sum(rate(grpc_server_handled_total{job="waypost", grpc_service=~"waypost.+", grpc_code=~"Internal|Unknown|Unavailable|DeadlineExceeded"}[5m]))
            / sum(rate(grpc_server_handled_total{job="waypost", grpc_service=~"waypost.+"}[5m])) > 0.01
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Over 1% of calls fail or run out of time.
          description: The dashboard's errors by code say which. For deadlines, look at waiting calls and loads.

      - alert: WaypostOverloaded
        expr: sum by (instance) (rate(waypost_shed_total{job="waypost"}[5m])) > 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} is refusing calls."
          description: Add replicas or workers. If the processor is idle, open streams may have filled limits.calls.

      - alert: WaypostSlowPaths
        expr: |
          histogram_quantile(0.99,
            sum by (le) (rate(grpc_server_handling_seconds_bucket{job="waypost", grpc_method="FindPath"}[5m]))) > 0.25
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Over 1% of paths take more than 250 ms.
          description: Look for waiting calls, cache misses and searches that exceed their budget.

      - alert: WaypostPanicked
        expr: increase(waypost_panics_total{job="waypost"}[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} met a bug."
          description: One call or load failed. Please report the panic in its log.

      - alert: WaypostDataProblems
        expr: max(waypost_problems{job="waypost"}) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Some files or settings cannot be used.
          description: ListMaps names each one, with its cause.

      - alert: WaypostLoadsFailing
        expr: sum by (kind) (increase(waypost_loads_total{job="waypost", result="failed"}[15m])) > 0
        labels:
          severity: warning
        annotations:
          summary: Loads of kind {{ $labels.kind }} have failed.
          description: The log names the file and the cause.

      - alert: WaypostCacheThrashing
        expr: sum by (instance) (rate(waypost_cache_evictions_total{job="waypost"}[10m])) > 0.1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} keeps dropping maps to make room."
          description: Raise cache_mib, or share out the maps with a proxy that hashes on x-waypost-map.

      - alert: WaypostPointsOffMap
        # The floor of one path a second keeps a few stray calls on a quiet map from counting as many.
        expr: |
          sum by (map) (rate(waypost_path_outcomes_total{job="waypost", outcome=~"start_off_map|goal_off_map"}[10m]))
            / clamp_min(sum by (map) (rate(waypost_path_outcomes_total{job="waypost"}[10m])), 1) > 0.25
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Many paths on {{ $labels.map }} start or end off the map.
          description: The callers' map or axes may differ from the server's.

      - alert: WaypostDeckWithoutMesh
        expr: sum by (model) (rate(waypost_deck_decisions_total{job="waypost", decision="stay_no_mesh"}[10m])) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Passengers of {{ $labels.model }} have no deck to walk on.
          description: The model is missing or broken. InspectDeck says which.
