apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata:
  annotations:
    createdAt: "2026-08-01T10:00:00Z"
    createdBy: oc-mirror v2
  name: cs-redhat-operator-index-v4-21
  namespace: openshift-marketplace
spec:
  image: mirror.example.com:8443/redhat/redhat-operator-index:v4.21
  sourceType: grpc
status: {}
