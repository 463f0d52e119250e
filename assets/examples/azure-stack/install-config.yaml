# yaml-language-server: $schema=install-config.schema.json
# OpenShift on Azure Stack Hub.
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
  azure:
    cloudName: AzureStackCloud
    armEndpoint: https://management.local.stack.example.com
    region: local
    baseDomainResourceGroupName: dns
# This value is a placeholder. Download your pull secret from console.redhat.com/openshift, save it in this
# directory, and replace the value with "{file://pull-secret.json}".
pullSecret: '{"auths":{"registry.example.com":{"auth":"ZXhhbXBsZTpyZXBsYWNlLW1l"}}}'
# To log in to the nodes with SSH, uncomment the next line.
# sshKey: "{file://~/.ssh/id_ed25519.pub}"
