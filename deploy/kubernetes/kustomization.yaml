apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tenured
resources:
  - namespace.yaml
  - daemonset.yaml
  - podmonitor.yaml
  - prometheusrule.yaml
labels:
  - pairs:
      app.kubernetes.io/name: tenured
images:
  # Point this at the registry that you pushed to.
  - name: tenured
    newTag: 0.1.0
