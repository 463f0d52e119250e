# yaml-language-server: $schema=install-config.schema.json
# OpenShift on oVirt, which OpenShift has retired.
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
  - cidr: 198.51.100.0/24
platform:
  ovirt:
    ovirt_cluster_id: 00000000-0000-0000-0000-000000000001
    ovirt_storage_domain_id: 00000000-0000-0000-0000-000000000002
    api_vips: [198.51.100.5]
    ingress_vips: [198.51.100.7]
# A placeholder. Put yours, from console.redhat.com/openshift, beside this file and write "{file://pull-secret.json}".
pullSecret: '{"auths":{"registry.example.com":{"auth":"ZXhhbXBsZTpyZXBsYWNlLW1l"}}}'
# sshKey: "{file://~/.ssh/id_ed25519.pub}"
