{{/* Short enough to take "-headless" and still be a DNS label. */}}
{{- define "waypost.name" -}}
{{- ternary .Release.Name (printf "%s-waypost" .Release.Name) (contains "waypost" .Release.Name) | trunc 54 | trimSuffix "-" -}}
{{- end -}}

{{- define "waypost.selector" -}}
app.kubernetes.io/name: waypost
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "waypost.labels" -}}
{{ include "waypost.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
{{- end -}}

{{/* The server's own defaults stand in for values that were removed. */}}
{{- define "waypost.graceSeconds" -}}
{{- $delay := dig "connections" "shutdown_delay_ms" 0 .Values.settings -}}
{{- $drain := dig "connections" "drain_ms" 10000 .Values.settings -}}
{{- add 5 (div (add $delay $drain 999) 1000) -}}
{{- end -}}
