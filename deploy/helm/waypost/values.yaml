image:
  # Build it from the Dockerfile, and push it where the cluster can pull it.
  repository: waypost
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Used only while autoscaling is off.
replicas: 3

data:
  # Any volume source, mounted read-only at /data. Empty means the demo world. For example:
  #   persistentVolumeClaim: {claimName: maps, readOnly: true}
  volume: {}
  subPath: ""

# Becomes waypost.toml. The chart sets listen, admin_listen, data and tls itself. Give paths in full, from /data.
settings:
  log_format: json
  # Every pod in the cluster can reach the admin port, which has no TLS.
  viewer: false
  # Keep these two in step with `resources`.
  workers: 2
  cache_mib: 1024
  connections:
    # Clients reconnect at this age, which brings calls to new replicas.
    max_age_ms: 300000
    # A pod's grace period is these two and 5 s more.
    shutdown_delay_ms: 5000
    drain_ms: 10000

resources:
  requests:
    cpu: 2
    memory: 2Gi
  limits:
    memory: 2Gi

# The longest that preloading may take before the pod's rollout counts as failed.
progressDeadlineSeconds: 600

auth:
  # The name of a Secret, and its keys. Each key holds tokens separated by commas; an empty name leaves it out.
  secret: ""
  tokensKey: tokens
  adminTokensKey: ""

tls:
  # The name of a Secret with tls.crt and tls.key.
  secret: ""
  # Callers need a certificate signed by that Secret's ca.crt.
  mutual: false

service:
  type: ClusterIP
  port: 50051
  annotations: {}
  # Adds NAME-headless, whose DNS records are the ready pods, for clients and proxies that balance calls themselves.
  headless: false

autoscaling:
  enabled: false
  minReplicas: 3
  maxReplicas: 12
  # Of the processor request.
  targetCpuPercent: 60

disruptionBudget:
  enabled: true
  maxUnavailable: 1

# Needs the Prometheus Operator.
serviceMonitor:
  enabled: false
  interval: 15s
  labels: {}
  # The key of auth.secret that holds one token for Prometheus. It must also be listed under auth.tokensKey.
  tokenKey: ""

# More variables, such as WAYPOST_PATROL_DATABASE from a Secret.
env: []
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
