# yaml-language-server: $schema=install-config.schema.json
# A kubeadm cluster. api.demo.example.com must resolve to its control plane.
apiVersion: v1
distribution: kubernetes
baseDomain: example.com
metadata:
  name: demo
controlPlane:
  name: master
  replicas: 3
  node:
    os: flatcar
compute:
- name: worker
  replicas: 2
  node:
    os: ubuntu
    labels:
      example.com/team: web
# sshKey: "{file://~/.ssh/id_ed25519.pub}"
