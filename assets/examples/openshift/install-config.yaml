# yaml-language-server: $schema=install-config.schema.json
# OpenShift on machines that you provision.
# Run `installer explain FIELD` for a description of any field.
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
  networkType: OVNKubernetes
  clusterNetwork:
  - cidr: 10.128.0.0/14
    hostPrefix: 23
  serviceNetwork:
  - 172.30.0.0/16
  machineNetwork:
  - cidr: 198.51.100.0/24
platform:
  none: {}
# This value is a placeholder. Download your pull secret from console.redhat.com/openshift, save it in this
# directory, and replace the value with "{file://pull-secret.json}".
pullSecret: '{"auths":{"registry.example.com":{"auth":"ZXhhbXBsZTpyZXBsYWNlLW1l"}}}'
# To log in to the nodes with SSH, uncomment the next line.
# sshKey: "{file://~/.ssh/id_ed25519.pub}"
