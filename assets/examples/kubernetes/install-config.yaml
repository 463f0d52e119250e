# yaml-language-server: $schema=install-config.schema.json
# A minimal kubeadm cluster.
# The DNS name api.demo.example.com must resolve to the control-plane nodes or their load balancer.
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
# To log in to the nodes with SSH, uncomment the next line.
# sshKey: "{file://~/.ssh/id_ed25519.pub}"
