# yaml-language-server: $schema=install-config.schema.json
# OKD on machines that you provision. Its images are public, so it needs no pull secret.
apiVersion: v1
# The newest is at github.com/okd-project/okd/releases.
release: 4.21.0-okd-scos.11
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
  none: {}
# sshKey: "{file://~/.ssh/id_ed25519.pub}"
