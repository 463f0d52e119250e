# yaml-language-server: $schema=install-config.schema.json
# OpenShift on machines that you provision. `installer explain FIELD` describes any field.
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
# A placeholder. Put yours, from console.redhat.com/openshift, beside this file and write "{file://pull-secret.json}".
pullSecret: '{"auths":{"registry.example.com":{"auth":"ZXhhbXBsZTpyZXBsYWNlLW1l"}}}'
# sshKey: "{file://~/.ssh/id_ed25519.pub}"
