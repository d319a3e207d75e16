apiVersion: 1
providers:
  - name: Waypost
    type: file
    options:
      path: /etc/grafana/dashboards
