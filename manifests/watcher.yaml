# Made from manifests/chart by scripts/render-manifests.js. Do not edit.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: native-sidecars-watcher
  namespace: native-sidecars
  labels:
    app.kubernetes.io/name: native-sidecars-watcher
    app.kubernetes.io/version: "0.1.0"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: native-sidecars-watcher
  labels:
    app.kubernetes.io/name: native-sidecars-watcher
    app.kubernetes.io/version: "0.1.0"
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
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: native-sidecars-watcher
  labels:
    app.kubernetes.io/name: native-sidecars-watcher
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: native-sidecars-watcher
subjects:
  - kind: ServiceAccount
    name: native-sidecars-watcher
    namespace: native-sidecars
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: native-sidecars-watcher
  namespace: kube-node-lease
  labels:
    app.kubernetes.io/name: native-sidecars-watcher
    app.kubernetes.io/version: "0.1.0"
rules:
  # A kubelet renews its Lease every 10 s. Its Node stays Ready for much longer after it has gone.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: native-sidecars-watcher
  namespace: kube-public
  labels:
    app.kubernetes.io/name: native-sidecars-watcher
    app.kubernetes.io/version: "0.1.0"
rules:
  # Whether it has been switched off, and the modes where there is no webhook.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [native-sidecars-installation]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: native-sidecars-watcher
  namespace: kube-node-lease
  labels:
    app.kubernetes.io/name: native-sidecars-watcher
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: native-sidecars-watcher
subjects:
  - kind: ServiceAccount
    name: native-sidecars-watcher
    namespace: native-sidecars
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: native-sidecars-watcher
  namespace: kube-public
  labels:
    app.kubernetes.io/name: native-sidecars-watcher
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: native-sidecars-watcher
subjects:
  - kind: ServiceAccount
    name: native-sidecars-watcher
    namespace: native-sidecars
---
apiVersion: v1
kind: Service
metadata:
  name: native-sidecars-watcher
  namespace: native-sidecars
  labels:
    app.kubernetes.io/name: native-sidecars-watcher
    app.kubernetes.io/version: "0.1.0"
spec:
  selector:
    app.kubernetes.io/name: native-sidecars-watcher
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: native-sidecars-watcher
  namespace: native-sidecars
  labels:
    app.kubernetes.io/name: native-sidecars-watcher
    app.kubernetes.io/version: "0.1.0"
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: native-sidecars-watcher
  template:
    metadata:
      labels:
        app.kubernetes.io/name: native-sidecars-watcher
        app.kubernetes.io/version: "0.1.0"
      annotations:
        # The config file. In a ConfigMap, a mistake in it would also stop every old replica that restarts.
        native-sidecars/config: "{}"
    spec:
      serviceAccountName: native-sidecars-watcher
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsGroup: 1000
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: watcher
          args:
            - watch
            - --health-port=8080
            - --config=/etc/native-sidecars/config/config.yaml
            - --log-level=info
            - --delay-seconds=60
            - --after-seconds=600
            - --pods-per-second=10
            - --inspect-seconds=300
            - "--inspect-image=docker.io/library/busybox:1.37.0"
          ports:
            - name: metrics
              containerPort: 8080
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 50m
              memory: 192Mi
          image: "native-sidecars:0.1.0"
          imagePullPolicy: IfNotPresent
          readinessProbe:
            httpGet:
              path: /readyz
              port: metrics
            periodSeconds: 2
            timeoutSeconds: 3
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
            timeoutSeconds: 5
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - name: config
              mountPath: /etc/native-sidecars/config
              readOnly: true
      volumes:
        - name: config
          downwardAPI:
            items:
              - path: config.yaml
                fieldRef:
                  fieldPath: metadata.annotations['native-sidecars/config']
