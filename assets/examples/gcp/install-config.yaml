# yaml-language-server: $schema=install-config.schema.json
# OpenShift on Google Cloud.
apiVersion: v1
release: 4.21.28
baseDomain: example.com
metadata:
  name: demo
controlPlane:
  name: master
  replicas: 3
compute:
- name: worker
  replicas: 2
networking:
  machineNetwork:
  - cidr: 10.0.0.0/16
platform:
  gcp:
    projectID: my-project
    region: us-central1
# With no mode, the cluster gets the credentials that the cloud's own tools use here.
credentialsMode: Manual
# A placeholder. Put yours, from console.redhat.com/openshift, beside this file and write "{file://pull-secret.json}".
pullSecret: '{"auths":{"registry.example.com":{"auth":"ZXhhbXBsZTpyZXBsYWNlLW1l"}}}'
# sshKey: "{file://~/.ssh/id_ed25519.pub}"
