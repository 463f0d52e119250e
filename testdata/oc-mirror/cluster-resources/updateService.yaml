apiVersion: updateservice.operator.openshift.io/v1
kind: UpdateService
metadata:
  name: update-service-oc-mirror
spec:
  graphDataImage: mirror.example.com:8443/openshift/graph-image:latest
  releases: mirror.example.com:8443/openshift/release-images
  replicas: 2
status: {}
