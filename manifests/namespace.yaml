apiVersion: v1
kind: Namespace
metadata:
  name: native-sidecars
  labels:
    app.kubernetes.io/name: native-sidecars
    pod-security.kubernetes.io/enforce: restricted
