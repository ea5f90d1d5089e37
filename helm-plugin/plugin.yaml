# Helm 4 takes a post-renderer only as a plugin. This one runs the native-sidecars on the PATH:
# docs/reference/ci.md says how to install that at a pinned revision.
apiVersion: v1
type: postrenderer/v1
name: native-sidecars
version: 0.1.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: native-sidecars
      args: [fix, "-"]
