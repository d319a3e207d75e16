global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  # The alerts and the dashboard select this name.
  - job_name: waypost
    static_configs:
      - targets: ["waypost:9464"]
    # With authentication on, and auth.open_metrics off:
    # authorization:
    #   credentials_file: /run/secrets/waypost-token
