# Made from manifests/chart by scripts/render-manifests.js. Do not edit.
# The scheduler gives a finished Pod's room away at once, while the kubelet counts it until its helpers have stopped and
# fails the Pods that do not fit. So a placeholder holds the room meanwhile: a Pod with the same node and requests, which
# the kubelet refuses to run and the scheduler still counts. Nothing else may be in this namespace.
apiVersion: v1
kind: Namespace
metadata:
  name: native-sidecars-placeholders
  labels:
    app.kubernetes.io/name: native-sidecars-watcher
    app.kubernetes.io/version: "0.1.0"
    native-sidecars/mode: "off"
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: native-sidecars-placeholders
  namespace: native-sidecars-placeholders
  labels:
    app.kubernetes.io/name: native-sidecars-watcher
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, delete, list]
  # For the dry run which shows that the policy keeps a placeholder Pending.
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: native-sidecars-placeholders
  namespace: native-sidecars-placeholders
  labels:
    app.kubernetes.io/name: native-sidecars-watcher
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: native-sidecars-placeholders
subjects:
  - kind: ServiceAccount
    name: native-sidecars-watcher
    namespace: native-sidecars
---
# One policy has both rules, so a dry run that either rule refuses shows that both are in force.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: native-sidecars-hold-room
  labels:
    app.kubernetes.io/name: native-sidecars-watcher
    app.kubernetes.io/version: "0.1.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: native-sidecars-placeholders
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE]
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods/status]
        operations: [UPDATE]
  variables:
    # No node has this label, and no registry can have this name.
    - name: isPlaceholder
      expression: |-
        object.metadata.?labels[?'native-sidecars/placeholder'].hasValue() && !has(object.metadata.finalizers) &&
        has(object.spec.nodeName) && object.spec.?nodeSelector[?'native-sidecars/no-such-node'].hasValue() &&
        object.spec.containers.map(container, container.image) == ['native-sidecars.invalid/placeholder:0'] &&
        !has(object.spec.initContainers) && !has(object.spec.volumes) && !has(object.spec.resourceClaims)
    - name: disruptions
      expression: |-
        (oldObject.status.?conditions.orValue([]) + object.status.?conditions.orValue([]))
          .filter(condition, condition.type == 'DisruptionTarget').map(condition, condition.?reason.orValue(''))
    # The kubelet and the Pod garbage collector each fail a Pod before they remove it. A preempted placeholder stays,
    # so that the preemptor waits until the room is really free.
    - name: isBeingRemoved
      expression: |-
        'DeletionByPodGC' in variables.disruptions ||
        (has(oldObject.metadata.deletionTimestamp) && !('PreemptionByScheduler' in variables.disruptions))
  validations:
    - expression: request.operation != 'CREATE' || variables.isPlaceholder
      message: this namespace is only for the placeholders of native-sidecars, which cannot run
    - expression: |-
        request.operation == 'CREATE' || oldObject.status.phase != 'Pending' || object.status.phase == 'Pending' ||
        variables.isBeingRemoved
      message: this placeholder stays Pending, to hold the room of a Pod that native-sidecars has finished
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: native-sidecars-hold-room
  labels:
    app.kubernetes.io/name: native-sidecars-watcher
    app.kubernetes.io/version: "0.1.0"
spec:
  policyName: native-sidecars-hold-room
  validationActions: [Deny]
