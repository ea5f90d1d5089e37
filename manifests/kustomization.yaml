apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - rbac.yaml
  - deployment.yaml
  - webhooks.yaml
  - watcher.yaml
  - published.yaml
# To let the watcher finish hung Pods, on Kubernetes 1.30 or later:
# components: [finish]
images:
  # No image is published: set newName to the repository that you pushed yours to.
  - name: native-sidecars
    newName: native-sidecars
