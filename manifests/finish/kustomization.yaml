# What the chart's watcher.finish=true adds. hold-phase.yaml can also be applied by itself.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - hold-phase.yaml
  - hold-room.yaml
  - finish-rbac.yaml
patches:
  - target:
      kind: Deployment
      name: native-sidecars-watcher
    patch: |-
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --finish
  - target:
      kind: Deployment
      name: native-sidecars
    patch: |-
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --watcher-finishes
  - target:
      kind: ConfigMap
      name: native-sidecars-installation
    patch: |-
      - op: replace
        path: /data/watcher.finish
        value: "true"
