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
# This value is a placeholder. Download your pull secret from console.redhat.com/openshift, save it in this
# directory, and replace the value with "{file://pull-secret.json}".
pullSecret: '{"auths":{"registry.example.com":{"auth":"ZXhhbXBsZTpyZXBsYWNlLW1l"}}}'
# Power VS requires an SSH key. This key is a placeholder: replace it with "{file://~/.ssh/id_ed25519.pub}".
sshKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILjEk2qTHpUyTIY58VadwgeRGC7qRz26avt8GS0HWx0+ placeholder
