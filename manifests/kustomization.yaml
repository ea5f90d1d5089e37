apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - rbac.yaml
  - deployment.yaml
  - webhooks.yaml
images:
  # No image is published: set newName to the repository that you pushed yours to.
  - name: native-sidecars
    newName: native-sidecars
