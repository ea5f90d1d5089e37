# Made from manifests/chart by scripts/render-manifests.js. Do not edit.
# What the CLI needs to judge as this installation does. It is in kube-public so that a user who does not know the
# installation's namespace can find it. Without the webhook, the watcher takes the modes from here too.
apiVersion: v1
kind: ConfigMap
metadata:
  name: native-sidecars-installation
  namespace: kube-public
  labels:
    app.kubernetes.io/name: native-sidecars
    app.kubernetes.io/version: "0.1.0"
data:
  namespace: "native-sidecars"
  defaultMode: "off"
  excludedNamespaces: "kube-system,native-sidecars"
  webhook.enabled: "true"
  watcher.enabled: "true"
  watcher.finish: "false"
  watcher.delaySeconds: "60"
  watcher.afterSeconds: "600"
  config.yaml: "{}"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: native-sidecars-config-reader
  labels:
    app.kubernetes.io/name: native-sidecars
    app.kubernetes.io/version: "0.1.0"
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
