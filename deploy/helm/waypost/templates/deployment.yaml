apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "waypost.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "waypost.labels" . | nindent 4 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  progressDeadlineSeconds: {{ .Values.progressDeadlineSeconds }}
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels:
      {{- include "waypost.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "waypost.labels" . | nindent 8 }}
      annotations:
        # Changed settings replace the pods.
        checksum/settings: {{ include "waypost.settings" . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      terminationGracePeriodSeconds: {{ include "waypost.graceSeconds" . }}
      automountServiceAccountToken: false
      # They would add WAYPOST_* variables of their own.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: waypost
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [--config, /etc/waypost/settings/waypost.toml]
          env:
            {{- if .Values.auth.secret }}
            {{- range $name, $key := dict "WAYPOST_TOKENS" .Values.auth.tokensKey "WAYPOST_ADMIN_TOKENS" .Values.auth.adminTokensKey }}
            {{- if $key }}
            - name: {{ $name }}
              valueFrom:
                secretKeyRef:
                  name: {{ $.Values.auth.secret | quote }}
                  key: {{ $key | quote }}
            {{- end }}
            {{- end }}
            {{- end }}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: grpc
              containerPort: 50051
            - name: admin
              containerPort: 9464
          # The admin port answers only once the data has been listed, which a slow volume can delay.
          startupProbe:
            httpGet: {path: /healthz, port: admin}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: settings
              mountPath: /etc/waypost/settings
              readOnly: true
            {{- if .Values.tls.secret }}
            - name: tls
              mountPath: /etc/waypost/tls
              readOnly: true
            {{- end }}
            {{- if .Values.data.volume }}
            - name: data
              mountPath: /data
              subPath: {{ .Values.data.subPath | quote }}
              readOnly: true
            {{- end }}
      volumes:
        - name: settings
          configMap:
            name: {{ include "waypost.name" . }}
        {{- with .Values.tls.secret }}
        - name: tls
          secret:
            secretName: {{ quote . }}
        {{- end }}
        {{- with .Values.data.volume }}
        - name: data
          {{- toYaml . | nindent 10 }}
        {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "waypost.selector" . | nindent 14 }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- range $field, $value := pick .Values "nodeSelector" "tolerations" "affinity" }}
      {{- with $value }}
      {{ $field }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
