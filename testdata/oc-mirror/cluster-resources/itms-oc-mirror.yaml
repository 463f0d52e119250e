---
apiVersion: config.openshift.io/v1
kind: ImageTagMirrorSet
metadata:
  annotations:
    createdAt: "2026-08-01T10:00:00Z"
    createdBy: oc-mirror v2
  name: itms-release-0
spec:
  imageTagMirrors:
  - mirrors:
    - mirror.example.com:8443/openshift/release-images
    source: quay.io/openshift-release-dev/ocp-release
status: {}
