apiVersion: v1
distribution: kubernetes
metadata:
  name: e2e
allow: [address-on-any-link, version-ended]
kubernetes:
  version: 1.34.3
  vip: 192.0.2.10
sshKey: "{file://../home/.ssh/id.pub}"
controlPlane:
  name: master
  node:
    os: debian
    preinstalled: true
    files:
    - {path: /etc/audit.yaml, content: "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: None}]"}
    preBootstrapCommands: &prepare
    - |
      mkdir -p /etc/cni/net.d
      echo '{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "ptp",
        "ipam": {"type": "host-local", "subnet": "10.244.0.0/24"}}]}' >/etc/cni/net.d/pods.conflist
  hosts:
  - {name: cp-0, addresses: [192.0.2.11/24], gateway: 192.0.2.1}
  - {name: cp-1, addresses: [192.0.2.12/24], gateway: 192.0.2.1}
  - {name: cp-2, addresses: [192.0.2.13/24], gateway: 192.0.2.1}
compute:
- name: worker
  node: {os: debian, preinstalled: true, preBootstrapCommands: *prepare}
  hosts:
  - {name: worker-0, addresses: [192.0.2.21/24], gateway: 192.0.2.1}
