{{- if .Values.serviceMonitor.enabled }}
{{- $authenticates := or (and .Values.auth.secret .Values.auth.tokensKey) .Values.tls.mutual }}
{{- $hasToken := and .Values.auth.secret .Values.serviceMonitor.tokenKey (or .Values.auth.tokensKey .Values.auth.adminTokensKey) }}
{{- if and $authenticates (not $hasToken) (not (dig "auth" "open_metrics" false .Values.settings)) }}
  {{- fail "/metrics needs a token: set serviceMonitor.tokenKey to a key of auth.secret, or settings.auth.open_metrics" }}
{{- end }}
# A Service of its own, so that exposing gRPC does not expose the admin port.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "waypost.name" . }}-admin
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "waypost.labels" . | nindent 4 }}
    app.kubernetes.io/component: admin
spec:
  clusterIP: None
  selector:
    {{- include "waypost.selector" . | nindent 4 }}
  ports:
    - name: admin
      port: 9464
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "waypost.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "waypost.labels" . | nindent 4 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  # Gives job="waypost", which the alerts and the dashboard select.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "waypost.selector" . | nindent 6 }}
      app.kubernetes.io/component: admin
  endpoints:
    - port: admin
      interval: {{ .Values.serviceMonitor.interval }}
      {{- if $hasToken }}
      authorization:
        credentials:
          name: {{ .Values.auth.secret | quote }}
          key: {{ .Values.serviceMonitor.tokenKey | quote }}
      {{- end }}
{{- end }}
