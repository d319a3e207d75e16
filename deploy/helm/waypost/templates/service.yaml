apiVersion: v1
kind: Service
metadata:
  name: {{ include "waypost.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "waypost.labels" . | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "waypost.selector" . | nindent 4 }}
  ports:
    - name: grpc
      port: {{ .Values.service.port }}
      targetPort: grpc
      {{- if not .Values.tls.secret }}
      appProtocol: kubernetes.io/h2c
      {{- end }}
{{- if .Values.service.headless }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "waypost.name" . }}-headless
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "waypost.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector:
    {{- include "waypost.selector" . | nindent 4 }}
  ports:
    - name: grpc
      port: 50051
{{- end }}
