# yaml-language-server: $schema=install-config.schema.json
# OKD on machines that you provision.
# OKD's images are public, so no pull secret is required.
apiVersion: v1
# OKD's releases are listed at github.com/okd-project/okd/releases.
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
# To log in to the nodes with SSH, uncomment the next line.
# sshKey: "{file://~/.ssh/id_ed25519.pub}"
