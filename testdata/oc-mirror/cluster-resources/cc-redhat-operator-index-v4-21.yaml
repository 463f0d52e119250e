apiVersion: olm.operatorframework.io/v1
kind: ClusterCatalog
metadata:
  annotations:
    createdAt: "2026-08-01T10:00:00Z"
    createdBy: oc-mirror v2
  name: cc-redhat-operator-index-v4-21
spec:
  priority: 0
  source:
    image:
      ref: mirror.example.com:8443/redhat/redhat-operator-index:v4.21
    type: Image
status: {}
