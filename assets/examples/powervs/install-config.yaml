# yaml-language-server: $schema=install-config.schema.json
# OpenShift on IBM Power Virtual Server.
apiVersion: v1
release: 4.21.28
baseDomain: example.com
metadata:
  name: demo
controlPlane:
  name: master
  replicas: 3
  architecture: ppc64le
compute:
- name: worker
  replicas: 2
  architecture: ppc64le
networking:
  machineNetwork:
  - cidr: 192.168.0.0/24
platform:
  powervs:
    zone: dal10
    powervsResourceGroup: default
# A placeholder. Put yours, from console.redhat.com/openshift, beside this file and write "{file://pull-secret.json}".
pullSecret: '{"auths":{"registry.example.com":{"auth":"ZXhhbXBsZTpyZXBsYWNlLW1l"}}}'
# Required here. Nobody holds this placeholder's private key; write "{file://~/.ssh/id_ed25519.pub}".
sshKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILjEk2qTHpUyTIY58VadwgeRGC7qRz26avt8GS0HWx0+ placeholder
