image:
  # No image is published: build the Dockerfile and push it to your own registry.
  repository: native-sidecars
  # Defaults to the chart's appVersion.
  tag: ""
  # Pins the image, as in sha256:0123... The tag is then not used.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The mode of namespaces with no `native-sidecars/mode` label: convert, convert-pods, enforce, warn or off.
defaultMode: "off"
# Never matched, whatever their label. kube-system and the release's namespace are always added.
excludedNamespaces: []
# Keeps Pods with nothing to move away from the webhooks, so that creating one costs next to nothing. A helper that
# is injected after our late pass is then not moved: `native-sidecars doctor` says whether that can happen.
skipPlainPods: false

# The text of a config file, for `--set-file configFile=FILE`.
configFile: ""
# The same keys as values: helpers, work, controllers, rules. They add to configFile.
config: {}
# RBAC subjects that may read the config and the modes, so that their `why`, `scan` and `finish` agree with the cluster.
# For example: [{kind: Group, name: system:authenticated}]
configReaders: []
logLevel: info

webhook:
  # false installs the watcher alone. First leave the mode convert, and run `native-sidecars revert -A --write`.
  enabled: true

# The Deployment that looks after Pods that hang all the same.
watcher:
  # Reports them with an Event and in its metrics, in every namespace whose mode is not off.
  enabled: true
  # Also ends them with their work's result, in the modes convert and convert-pods. Needs Kubernetes 1.30.
  # It adds the namespace native-sidecars-placeholders.
  finish: false
  # How long a certain helper may outlive the work.
  delaySeconds: 60
  # The same for a helper that a workaround should stop. An unknown container is reported after this time.
  afterSeconds: 600
  # Then looks inside its Pod with an ephemeral container, in the same modes. With `finish`, ends the Pod if that
  # container served the work and is at rest. That is strong evidence and no proof: see docs/reference/inspection.md.
  inspect: false
  # How long it must be at rest.
  inspectSeconds: 300
  # A busybox image. It is pulled with the Pod's own secrets.
  inspectImage: docker.io/library/busybox:1.37.0
  # The most Pods that a replica finishes, inspects or reports in a second.
  podsPerSecond: 10
  replicas: 1
  resources:
    requests:
      cpu: 50m
      memory: 192Mi
    limits:
      memory: 512Mi

# What the API server does when no replica answers: Ignore admits the object, Fail refuses it.
failurePolicy:
  # In `enforce` namespaces, for a new or changed template with no controller owner.
  enforce: Fail
  # For everything else, Pods included. `warn` namespaces always admit.
  default: Ignore

certificate:
  # built-in, cert-manager or secret.
  source: built-in
  # For built-in and cert-manager. The certificate is renewed after two thirds of this time.
  lifetimeSeconds: 7776000
  # For cert-manager: your own issuer. Without one, the chart makes a CA.
  issuerRef: {}
  # For secret: a Secret with tls.crt and tls.key, and the PEM text of the CA that signed it.
  secretName: ""
  caBundle: ""

# Private GKE clusters let the control plane reach ports 443 and 10250 only.
port: 10250
healthPort: 8080
# For clusters whose control plane cannot reach Pod addresses. Needs another `port`, since the kubelet has 10250.
hostNetwork: false

# A label selector for the nodes that must run 1.29 or later. Empty means all nodes.
versionCheckNodeSelector: ""
# After SIGTERM, a replica exits once no review has come for this long.
drainSeconds: 5

replicas: 2
resources:
  requests:
    cpu: 100m
    memory: 192Mi
  limits:
    memory: 512Mi
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
podAnnotations: {}
podLabels: {}
# Set runAsUser and runAsGroup to null where the platform assigns them, as OpenShift does.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  seccompProfile:
    type: RuntimeDefault

# These two need the Prometheus Operator.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# A Grafana dashboard in a ConfigMap. By default it has the label grafana_dashboard: "1".
dashboard:
  enabled: false
  labels: {}
  annotations: {}

networkPolicy:
  enabled: false
  # NetworkPolicy peers that may reach each port. Empty means any.
  webhookFrom: []
  metricsFrom: []
  # The ports of the API server, which are all that a replica may call.
  apiServerPorts: [443, 6443]
