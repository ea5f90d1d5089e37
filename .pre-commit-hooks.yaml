# With `args: [--render]`, a changed file stands for its chart, or for the kustomizations that use it.
# With `args: [--keep-going]`, what cannot be read or rendered is only a warning.
- id: native-sidecars
  name: native-sidecars check
  description: Finds Jobs that a helper container would keep from completing.
  entry: native-sidecars check --only-manifests
  language: node
  files: \.(ya?ml|json)$
  require_serial: true
- id: native-sidecars-fix
  name: native-sidecars fix
  description: Turns the helper containers of Jobs into native sidecars.
  entry: native-sidecars fix --write --only-manifests
  language: node
  files: \.(ya?ml|json)$
  require_serial: true
