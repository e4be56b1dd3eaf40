# Rendered from deploy/chart by `cargo xtask manifests`. Change it in an overlay of your own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [jobwright.yaml]
