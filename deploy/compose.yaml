# Waypost with Prometheus and Grafana, reachable from this machine only.
#
#     docker compose -f deploy/compose.yaml up                          # the demo world
#     WAYPOST_MAPS=/srv/maps docker compose -f deploy/compose.yaml up   # your maps
name: waypost

services:
  waypost:
    build: ..
    image: waypost:0.1.0
    pull_policy: build
    environment:
      # Empty means the demo world.
      WAYPOST_DATA: ${WAYPOST_MAPS:+/data}
      # Passed on only if they are set.
      WAYPOST_TOKENS:
      WAYPOST_ADMIN_TOKENS:
    volumes:
      - ${WAYPOST_MAPS:-no-maps}:/data:ro
    ports:
      - 127.0.0.1:50051:50051
      - 127.0.0.1:9464:9464
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Longer than connections.shutdown_delay_ms and connections.drain_ms together.
    stop_grace_period: 15s
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    ports:
      - 127.0.0.1:9090:9090
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/waypost.json
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    ports:
      - 127.0.0.1:3000:3000
    depends_on: [prometheus]
    restart: unless-stopped

volumes:
  grafana:
  no-maps:
  prometheus:
