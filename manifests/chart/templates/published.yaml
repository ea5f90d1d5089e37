{{- $watcher := include "native-sidecars.watcher" . | fromYaml }}
{{- $hasWebhook := include "native-sidecars.hasWebhook" . }}
{{- if not (or $hasWebhook $watcher.enabled) }}
{{- fail "webhook.enabled=false needs watcher.enabled, or nothing would be installed" }}
{{- end }}
{{- if not $hasWebhook }}
{{- include "native-sidecars.refuseToStrandCronJobs" . }}
{{- end -}}
# What the CLI needs to judge as this installation does. It is in kube-public so that a user who does not know the
# installation's namespace can find it. Without the webhook, the watcher takes the modes from here too.
apiVersion: v1
kind: ConfigMap
metadata:
  name: native-sidecars-installation
  namespace: kube-public
  labels:
    {{- include "native-sidecars.labels" . | nindent 4 }}
data:
  namespace: {{ .Release.Namespace | quote }}
  defaultMode: {{ .Values.defaultMode | default "off" | quote }}
  excludedNamespaces: {{ include "native-sidecars.excluded" . | fromJsonArray | join "," | quote }}
  webhook.enabled: {{ not (empty $hasWebhook) | quote }}
  {{- range list "enabled" "finish" }}
  watcher.{{ . }}: {{ get $watcher . | quote }}
  {{- end }}
  {{- range list "delaySeconds" "afterSeconds" }}
  watcher.{{ . }}: {{ get $watcher . | int | quote }}
  {{- end }}
  config.yaml: {{ include "native-sidecars.config" . | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: native-sidecars-config-reader
  labels:
    {{- include "native-sidecars.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [native-sidecars-installation]
    verbs: [get]
  # The emergency command deletes these, so only they show that it was run.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
    resourceNames: [00-native-sidecars-early, zz-native-sidecars, native-sidecars]
    verbs: [get]
{{- with .Values.configReaders }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: native-sidecars-config-reader
  labels:
    {{- include "native-sidecars.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: native-sidecars-config-reader
subjects:
  {{- toYaml . | nindent 2 }}
{{- end }}
