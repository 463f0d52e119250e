apiVersion: v1
distribution: kubernetes
metadata:
  name: e2e
allow: [address-on-any-link, version-ended]
kubernetes:
  version: 1.34.3
  vip: 192.0.2.10
  packageURL: http://packages.example.com:8080/k8s
proxy:
  httpProxy: http://node:through@192.0.2.1:3128
  httpsProxy: http://node:through@192.0.2.1:3128
additionalTrustBundle: "{file://../mirror.crt}"
pullSecret: "{file://../pull-secret.json}"
imageDigestSources:
- source: registry.k8s.io
  mirrors: ["mirror.example.com:5000/k8s"]
controlPlane:
  name: master
  replicas: 1
  node:
    os: debian
    managementUser: capk
    preBootstrapCommands:
    - |
      mkdir -p /etc/cni/net.d
      echo '{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "ptp",
        "ipam": {"type": "host-local", "subnet": "10.244.0.0/24"}}]}' >/etc/cni/net.d/pods.conflist
    # A node in namespaces may lack the rights for both.
    - sed -i '/^cni = /a disable_apparmor = true\nrestrict_oom_score_adj = true' /etc/containerd/config.toml
  hosts:
  - {name: plain, addresses: [192.0.2.11/24], gateway: 192.0.2.1}
compute:
- {name: worker, replicas: 0, node: {os: debian}}
