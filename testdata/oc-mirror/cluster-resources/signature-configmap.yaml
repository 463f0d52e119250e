apiVersion: v1
binaryData:
  sha256-abababababababababababababababababababababababababababababababab-1: c2lnbmF0dXJl
kind: ConfigMap
metadata:
  annotations:
    createdAt: "2026-08-01T10:00:00Z"
    createdBy: oc-mirror v2
  labels:
    release.openshift.io/verification-signatures: ""
  name: mirrored-release-signatures
  namespace: openshift-config-managed
