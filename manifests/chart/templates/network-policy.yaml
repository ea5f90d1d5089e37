{{- /* How both policies end: the last rule of `ingress`, and `egress`. */}}
{{- define "native-sidecars.metricsAndEgress" }}
    - ports:
        - port: {{ .Values.healthPort }}
      {{- with .Values.networkPolicy.metricsFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
  egress:
    - ports:
        {{- range .Values.networkPolicy.apiServerPorts }}
        - port: {{ . }}
        {{- end }}
    # Some platforms give Pods the API server's name instead of its address.
    - ports:
        - port: 53
          protocol: UDP
        - port: 53
          protocol: TCP
{{- end }}

{{- if .Values.networkPolicy.enabled }}
{{- if include "native-sidecars.hasWebhook" . }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "native-sidecars.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "native-sidecars.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - port: {{ .Values.port }}
      {{- with .Values.networkPolicy.webhookFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- include "native-sidecars.metricsAndEgress" . }}
{{- end }}
{{- if (include "native-sidecars.watcher" . | fromYaml).enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "native-sidecars.watcherMetadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "native-sidecars.watcherSelector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    {{- include "native-sidecars.metricsAndEgress" . }}
{{- end }}
{{- end }}
