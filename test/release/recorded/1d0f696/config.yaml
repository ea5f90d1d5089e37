# Every key that the release's config file has.
$schema: ./node_modules/native-sidecars/config.schema.json
helpers:
  - { image: registry.example.com/team/tunnel, role: proxy }
  - { name: "log-*", role: shipper }
  - { image: "registry.example.com/team/*", name: mesh, role: mesh }
work:
  - image: fluent/fluent-bit
controllers:
  - { name: Pipelines, labels: ["pipeline,stage=build"], annotations: [pipeline], policy: skip }
  - name: Runner
    owners: [example.com/Runner]
    managers: ["runner-*"]
    policy: pods-only
    protect: ["step-*"]
    protectFirst: true
    deployTool: true
rules:
  blocking-helper: warning
  lost-restart-policy: error
  misplaced-restart-policy: error
  invalid-annotation: warning
  suspected-helper: off
  legacy-workaround: "off"
  never-completes: error
  failure-policy-matches-sidecar: warning
