{{- $watcher := include "native-sidecars.watcher" . | fromYaml }}
{{- if $watcher.enabled -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "native-sidecars.watcherMetadata" . | nindent 2 }}
---
{{ include "native-sidecars.watcherRole" (dict "root" . "name" "native-sidecars-watcher") }}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  # Before a finish: whether the Pod's node has a real kubelet, and what its Job makes of a failure.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get]
  # So that an Event advises only a finish that the cluster allows.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicybindings]
    resourceNames: [native-sidecars-hold-phase]
    verbs: [get]
  # A namespace's mode follows from its labels and the webhooks' selectors.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [native-sidecars]
    verbs: [list, watch]
  # Each namespace's own config.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [native-sidecars]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
{{ include "native-sidecars.watcherRole" (dict "root" . "name" "native-sidecars-watcher" "namespace" "kube-node-lease") }}
rules:
  # A kubelet renews its Lease every 10 s. Its Node stays Ready for much longer after it has gone.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get]
---
{{ include "native-sidecars.watcherRole" (dict "root" . "name" "native-sidecars-watcher" "namespace" "kube-public") }}
rules:
  # Whether it has been switched off, and the modes where there is no webhook.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [native-sidecars-installation]
    verbs: [list, watch]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "native-sidecars.watcherMetadata" . | nindent 2 }}
spec:
  replicas: {{ $watcher.replicas }}
  selector:
    matchLabels:
      {{- include "native-sidecars.watcherSelector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "native-sidecars.watcherLabels" . | nindent 8 }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      annotations:
        {{- include "native-sidecars.podAnnotations" . | nindent 8 }}
    spec:
      serviceAccountName: native-sidecars-watcher
      {{- range $field := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" }}
      {{- with get $.Values $field }}
      {{- toYaml (dict $field .) | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- /* An anti-affinity that spreads the webhook's replicas could leave no node for the watcher. */}}
      {{- with (.Values.affinity).nodeAffinity }}
      {{- toYaml (dict "affinity" (dict "nodeAffinity" .)) | nindent 6 }}
      {{- end }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      containers:
        - name: watcher
          args:
            - watch
            - --health-port={{ .Values.healthPort }}
            - --config=/etc/native-sidecars/config/config.yaml
            - --log-level={{ .Values.logLevel }}
            - --delay-seconds={{ int $watcher.delaySeconds }}
            - --after-seconds={{ int $watcher.afterSeconds }}
            - --pods-per-second={{ int $watcher.podsPerSecond }}
            {{- /* `why --inspect` and `finish --inspect` take their defaults from these two. */}}
            - --inspect-seconds={{ int $watcher.inspectSeconds }}
            - {{ print "--inspect-image=" $watcher.inspectImage | quote }}
            {{- if $watcher.inspect }}
            - --inspect
            {{- end }}
            {{- if $watcher.finish }}
            - --finish
            {{- end }}
          ports:
            - name: metrics
              containerPort: {{ .Values.healthPort }}
          resources:
            {{- toYaml $watcher.resources | nindent 12 }}
          {{- include "native-sidecars.container" . | nindent 10 }}
      volumes:
        {{- include "native-sidecars.configVolume" . | nindent 8 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "native-sidecars.watcherMetadata" . | nindent 2 }}
spec:
  selector:
    {{- include "native-sidecars.watcherSelector" . | nindent 4 }}
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics
{{- else if $watcher.finish }}
{{- fail "watcher.finish needs watcher.enabled" }}
{{- end }}
