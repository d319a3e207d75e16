{{/* The text of waypost.toml. */}}
{{- define "waypost.settings" -}}
{{- $settings := deepCopy .Values.settings -}}
{{- range list "listen" "admin_listen" "data" "tls" -}}
  {{- if hasKey $settings . -}}
    {{- fail (printf "settings.%s is set by the chart: use the values service, data and tls" .) -}}
  {{- end -}}
{{- end -}}
{{- if or (dig "auth" "tokens" "" $settings) (dig "auth" "admin_tokens" "" $settings) (dig "patrols" "database" "" $settings) -}}
  {{- fail "settings go into a ConfigMap: give tokens with auth.secret, and the patrol database with env" -}}
{{- end -}}
{{- if and .Values.tls.mutual (not .Values.tls.secret) -}}
  {{- fail "tls.mutual needs tls.secret" -}}
{{- end -}}

{{- $_ := set $settings "listen" "0.0.0.0:50051" -}}
{{- $_ = set $settings "admin_listen" "0.0.0.0:9464" -}}
{{- if .Values.data.volume -}}
  {{- $_ = set $settings "data" (list "/data") -}}
{{- end -}}
{{- if .Values.tls.secret -}}
  {{- $tls := dict "certificate" "/etc/waypost/tls/tls.crt" "key" "/etc/waypost/tls/tls.key" -}}
  {{- if .Values.tls.mutual -}}
    {{- $_ = set $tls "client_ca" "/etc/waypost/tls/ca.crt" -}}
  {{- end -}}
  {{- $_ = set $settings "tls" $tls -}}
{{- end -}}
{{- include "waypost.toml" (dict "prefix" "" "table" $settings) | trim -}}
{{- end -}}

{{/* A table as dotted keys. Helm reads every number as a float, and toToml would write 1024 as 1024.0. */}}
{{- define "waypost.toml" -}}
{{- range $key, $value := .table -}}
  {{- $path := print $.prefix (ternary $key (toJson $key) (regexMatch "^[A-Za-z0-9_-]+$" $key)) -}}
  {{- if kindIs "map" $value -}}
    {{- include "waypost.toml" (dict "prefix" (print $path ".") "table" $value) -}}
  {{- else if not (kindIs "invalid" $value) -}}
    {{- printf "%s = %s\n" $path (include "waypost.tomlValue" (list $value)) -}}
  {{- end -}}
{{- end -}}
{{- end -}}

{{/* Takes a list of one value. */}}
{{- define "waypost.tomlValue" -}}
{{- $value := first . -}}
{{- $parts := list -}}
{{- if kindIs "map" $value -}}
  {{- range $key, $item := $value -}}
    {{- $parts = append $parts (printf "%s = %s" (toJson $key) (include "waypost.tomlValue" (list $item))) -}}
  {{- end -}}
  {{- printf "{ %s }" (join ", " $parts) -}}
{{- else if kindIs "slice" $value -}}
  {{- range $value -}}
    {{- $parts = append $parts (include "waypost.tomlValue" (list .)) -}}
  {{- end -}}
  {{- printf "[%s]" (join ", " $parts) -}}
{{- else -}}
  {{- toJson $value -}}
{{- end -}}
{{- end -}}
