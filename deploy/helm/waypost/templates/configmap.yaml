apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "waypost.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "waypost.labels" . | nindent 4 }}
data:
  waypost.toml: |
    {{- include "waypost.settings" . | nindent 4 }}
