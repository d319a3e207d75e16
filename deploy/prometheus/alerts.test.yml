# promtool test rules alerts.test.yml
# Each check lists every alert that is firing, so it also shows that the others are quiet.
rule_files:
  - alerts.yml

tests:
  - name: a job with no targets is down
    interval: 1m
    input_series: []
    promql_expr_test:
      - eval_time: 5m
        expr: &firing sum without (alertstate) (ALERTS{alertstate="firing"})
        exp_samples:
          - labels: '{alertname="WaypostDown", severity="critical"}'
            value: 1

  - name: one lost replica warns, and losing both is critical
    interval: 1m
    input_series:
      - series: up{job="waypost", instance="a"}
        values: 1x4 0x25
      - series: up{job="waypost", instance="b"}
        values: 1x19 0x10
    promql_expr_test:
      - eval_time: 8m
        expr: *firing
        exp_samples: []
      - eval_time: 15m
        expr: *firing
        exp_samples:
          - labels: '{alertname="WaypostReplicaDown", severity="warning", instance="a", job="waypost"}'
            value: 1
      - eval_time: 22m
        expr: *firing
        exp_samples:
          - labels: '{alertname="WaypostDown", severity="critical"}'
            value: 1
          - labels: '{alertname="WaypostReplicaDown", severity="warning", instance="a", job="waypost"}'
            value: 1

  - name: the server's failures count, and callers' mistakes and health checks do not
    interval: 1m
    input_series:
      - series: up{job="waypost"}
        values: 1x40
      - series: grpc_server_handled_total{job="waypost", grpc_service="waypost.v1.NavigationService", grpc_code="OK"}
        values: 0+600x40
      - series: grpc_server_handled_total{job="waypost", grpc_service="waypost.v1.NavigationService", grpc_code="NotFound"}
        values: 0+600x40
      - series: grpc_server_handled_total{job="waypost", grpc_service="grpc.health.v1.Health", grpc_code="Unavailable"}
        values: 0+600x40
      - series: grpc_server_handled_total{job="waypost", grpc_service="waypost.v1.NavigationService", grpc_code="Internal"}
        values: 0x20 60+60x19
    promql_expr_test:
      - eval_time: 20m
        expr: *firing
        exp_samples: []
      - eval_time: 35m
        expr: *firing
        exp_samples:
          - labels: '{alertname="WaypostCallsFailing", severity="critical"}'
            value: 1

  - name: steady shedding fires, and a trickle does not
    interval: 1m
    input_series:
      - series: up{job="waypost"}
        values: 1x40
      - series: waypost_shed_total{job="waypost", instance="a"}
        values: 0+600x20
      - series: waypost_shed_total{job="waypost", instance="b"}
        values: 0+6x20
    promql_expr_test:
      - eval_time: 15m
        expr: *firing
        exp_samples:
          - labels: '{alertname="WaypostOverloaded", severity="critical", instance="a"}'
            value: 1

  - name: slow paths fire once they pass one in a hundred
    interval: 1m
    input_series:
      - series: up{job="waypost"}
        values: 1x40
      - series: grpc_server_handling_seconds_bucket{job="waypost", grpc_method="FindPath", le="0.25"}
        values: 0+1000x20 20900+900x19
      - series: grpc_server_handling_seconds_bucket{job="waypost", grpc_method="FindPath", le="0.5"}
        values: 0+1000x40
      - series: grpc_server_handling_seconds_bucket{job="waypost", grpc_method="FindPath", le="+Inf"}
        values: 0+1000x40
    promql_expr_test:
      - eval_time: 20m
        expr: *firing
        exp_samples: []
      - eval_time: 38m
        expr: *firing
        exp_samples:
          - labels: '{alertname="WaypostSlowPaths", severity="warning"}'
            value: 1

  - name: one panic fires, and clears
    interval: 1m
    input_series:
      - series: up{job="waypost"}
        values: 1x40
      - series: waypost_panics_total{job="waypost", instance="a"}
        values: 0x5 1x30
      - series: waypost_panics_total{job="waypost", instance="b"}
        values: 0x36
    promql_expr_test:
      - eval_time: 7m
        expr: *firing
        exp_samples:
          - labels: '{alertname="WaypostPanicked", severity="warning", instance="a", job="waypost"}'
            value: 1
      - eval_time: 30m
        expr: *firing
        exp_samples: []

  - name: a problem fires if it lasts
    interval: 1m
    input_series:
      - series: up{job="waypost"}
        values: 1x40
      - series: waypost_problems{job="waypost", instance="a"}
        values: 0x5 2x20
      - series: waypost_problems{job="waypost", instance="b"}
        values: 0x26
    promql_expr_test:
      - eval_time: 10m
        expr: *firing
        exp_samples: []
      - eval_time: 20m
        expr: *firing
        exp_samples:
          - labels: '{alertname="WaypostDataProblems", severity="warning"}'
            value: 1

  - name: a failed load fires, and good loads do not
    interval: 1m
    input_series:
      - series: up{job="waypost"}
        values: 1x40
      - series: waypost_loads_total{job="waypost", kind="map", result="failed"}
        values: 0x5 1x10
      - series: waypost_loads_total{job="waypost", kind="deck", result="loaded"}
        values: 0+1x16
    promql_expr_test:
      - eval_time: 10m
        expr: *firing
        exp_samples:
          - labels: '{alertname="WaypostLoadsFailing", severity="warning", kind="map"}'
            value: 1

  - name: frequent evictions fire, and occasional ones do not
    interval: 1m
    input_series:
      - series: up{job="waypost"}
        values: 1x40
      - series: waypost_cache_evictions_total{job="waypost", instance="a"}
        values: 0+30x30
      - series: waypost_cache_evictions_total{job="waypost", instance="b"}
        values: 0+1x30
    promql_expr_test:
      - eval_time: 25m
        expr: *firing
        exp_samples:
          - labels: '{alertname="WaypostCacheThrashing", severity="warning", instance="a"}'
            value: 1

  - name: points off a busy map fire, and a few off a quiet map do not
    interval: 1m
    input_series:
      - series: up{job="waypost"}
        values: 1x40
      - series: waypost_path_outcomes_total{job="waypost", map="busy", outcome="complete"}
        values: 0+300x30
      - series: waypost_path_outcomes_total{job="waypost", map="busy", outcome="goal_off_map"}
        values: 0+300x30
      - series: waypost_path_outcomes_total{job="waypost", map="quiet", outcome="start_off_map"}
        values: 0+2x30
      - series: waypost_path_outcomes_total{job="waypost", map="walled", outcome="unreachable"}
        values: 0+600x30
    promql_expr_test:
      - eval_time: 25m
        expr: *firing
        exp_samples:
          - labels: '{alertname="WaypostPointsOffMap", severity="warning", map="busy"}'
            value: 1

  - name: a missing deck fires, and a crowded one does not
    interval: 1m
    input_series:
      - series: up{job="waypost"}
        values: 1x40
      - series: waypost_deck_decisions_total{job="waypost", model="unknown", decision="stay_no_mesh"}
        values: 0+5x30
      - series: waypost_deck_decisions_total{job="waypost", model="ferry", decision="stay_crowded"}
        values: 0+5x30
    promql_expr_test:
      - eval_time: 25m
        expr: *firing
        exp_samples:
          - labels: '{alertname="WaypostDeckWithoutMesh", severity="warning", model="unknown"}'
            value: 1
