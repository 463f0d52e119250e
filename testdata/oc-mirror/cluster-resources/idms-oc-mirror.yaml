---
apiVersion: config.openshift.io/v1
kind: ImageDigestMirrorSet
metadata:
  annotations:
    createdAt: "2026-08-01T10:00:00Z"
    createdBy: oc-mirror v2
  name: idms-release-0
spec:
  imageDigestMirrors:
  - mirrors:
    - mirror.example.com:8443/openshift/release
    source: quay.io/openshift-release-dev/ocp-v4.0-art-dev
  - mirrors:
    - mirror.example.com:8443/openshift/release-images
    source: quay.io/openshift-release-dev/ocp-release
status: {}
---
apiVersion: config.openshift.io/v1
kind: ImageDigestMirrorSet
metadata:
  annotations:
    createdAt: "2026-08-01T10:00:00Z"
    createdBy: oc-mirror v2
  name: idms-operator-0
spec:
  imageDigestMirrors:
  - mirrors:
    - mirror.example.com:8443/lvms4
    source: registry.redhat.io/lvms4
status: {}
