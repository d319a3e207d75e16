# Chart values that turn on every option which is off by default.
image:
  pullSecrets: [{name: pull}]
data:
  volume:
    persistentVolumeClaim: {claimName: maps, readOnly: true}
  subPath: live
settings:
  preload: ["*"]
  connections: {shutdown_delay_ms: 2500, drain_ms: 20000}
  limits: {call_expansions: 20000000}
  maps:
    rooms: {aliases: [lobby]}
  decks:
    "*": {agent_radius: 0.4, agent_height: 2}
  patrols:
    files: [{path: /data/guards.sql, map: rooms}]
auth: {secret: tokens, adminTokensKey: admin}
tls: {secret: certificates, mutual: true}
service:
  type: LoadBalancer
  headless: true
  annotations: {example.com/internal: "true"}
autoscaling: {enabled: true}
serviceMonitor:
  enabled: true
  tokenKey: prometheus
  labels: {release: monitoring}
env: [{name: WAYPOST_LOG_LEVEL, value: debug}]
podAnnotations: {example.com/team: bots}
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{key: games, operator: Exists}]
affinity:
  podAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 1
        podAffinityTerm:
          topologyKey: topology.kubernetes.io/zone
          labelSelector: {matchLabels: {app: world}}
