{{- if include "native-sidecars.hasWebhook" . }}
{{- if and .Values.hostNetwork (eq (int .Values.port) 10250) }}
{{- fail "hostNetwork needs another port, since the kubelet listens on 10250: add --set port=10260" }}
{{- end }}
{{- if eq (int .Values.port) (int .Values.healthPort) }}
{{- fail "port and healthPort must differ" }}
{{- end }}
{{- $mountedSecret := include "native-sidecars.mountedSecret" . -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "native-sidecars.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "native-sidecars.selector" . | nindent 6 }}
  strategy:
    rollingUpdate:
      {{- if .Values.hostNetwork }}
      # A node has room for one replica, so there may be none for an extra one.
      maxSurge: 0
      maxUnavailable: 1
      {{- else }}
      maxSurge: 1
      maxUnavailable: 0
      {{- end }}
  template:
    metadata:
      labels:
        {{- include "native-sidecars.labels" . | nindent 8 }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      annotations:
        {{- include "native-sidecars.podAnnotations" . | nindent 8 }}
    spec:
      serviceAccountName: native-sidecars
      # Draining takes five times --drain at most.
      terminationGracePeriodSeconds: {{ add (mul .Values.drainSeconds 5) 10 }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      {{- end }}
      {{- range $field := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{- toYaml (dict $field .) | nindent 6 }}
      {{- end }}
      {{- end }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "native-sidecars.selector" $ | nindent 14 }}
        {{- end }}
      containers:
        - name: webhook
          args:
            - serve
            - --cluster
            - --port={{ .Values.port }}
            - --health-port={{ .Values.healthPort }}
            - --config=/etc/native-sidecars/config/config.yaml
            - --log-level={{ .Values.logLevel }}
            - --drain={{ .Values.drainSeconds }}
            {{- if $mountedSecret }}
            - --cert-dir=/etc/native-sidecars/tls
            {{- else }}
            - --cert-secret={{ .Release.Namespace }}/native-sidecars-tls
            - --cert-lifetime={{ int .Values.certificate.lifetimeSeconds }}
            {{- end }}
            {{- with .Values.versionCheckNodeSelector }}
            - {{ print "--node-selector=" . | quote }}
            {{- end }}
            {{- if (include "native-sidecars.watcher" . | fromYaml).finish }}
            - --watcher-finishes
            {{- end }}
          ports:
            - name: webhook
              containerPort: {{ .Values.port }}
            - name: metrics
              containerPort: {{ .Values.healthPort }}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          {{- include "native-sidecars.container" . | nindent 10 }}
            {{- if $mountedSecret }}
            - name: tls
              mountPath: /etc/native-sidecars/tls
              readOnly: true
            {{- end }}
      volumes:
        {{- include "native-sidecars.configVolume" . | nindent 8 }}
        {{- if $mountedSecret }}
        - name: tls
          secret:
            secretName: {{ $mountedSecret }}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "native-sidecars.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "native-sidecars.selector" . | nindent 4 }}
  ports:
    - name: webhook
      port: 443
      targetPort: webhook
    - name: metrics
      port: 8080
      targetPort: metrics
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "native-sidecars.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "native-sidecars.selector" . | nindent 6 }}
{{- end }}
