{{- if include "native-sidecars.hasWebhook" . }}
{{- $builtIn := eq .Values.certificate.source "built-in" -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "native-sidecars.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: native-sidecars
  labels:
    {{- include "native-sidecars.labels" . | nindent 4 }}
rules:
  # To find a kubelet that is too old for native sidecars.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  # To read each namespace's config, and no other ConfigMap.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [native-sidecars]
    verbs: [list, watch]
  # To tell a Job that its Pod will hang, and a namespace that its config is broken.
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  {{- if $builtIn }}
  # To keep caBundle filled in.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [00-native-sidecars-early, zz-native-sidecars]
    verbs: [get, list, watch, patch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [native-sidecars]
    verbs: [get, list, watch, patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: native-sidecars
  labels:
    {{- include "native-sidecars.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: native-sidecars
subjects:
  - kind: ServiceAccount
    name: native-sidecars
    namespace: {{ .Release.Namespace }}
{{- if $builtIn }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "native-sidecars.metadata" . | nindent 2 }}
rules:
  # The Secret is made by server-side apply, which, unlike a plain create, can be limited to one name.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [native-sidecars-tls]
    verbs: [get, list, watch, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "native-sidecars.metadata" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: native-sidecars
subjects:
  - kind: ServiceAccount
    name: native-sidecars
    namespace: {{ .Release.Namespace }}
{{- end }}
{{- end }}
