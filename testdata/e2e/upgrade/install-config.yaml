apiVersion: v1
distribution: kubernetes
metadata:
  name: e2e
allow: [address-on-any-link, version-ended]
kubernetes:
  version: 1.33.4
  vip: 192.0.2.10
  packageURL: http://packages.example.com:8080/k8s
  packageKeyFingerprint: "{env://PACKAGE_KEY}"
proxy:
  httpProxy: http://node:through@192.0.2.1:3128
  httpsProxy: http://node:through@192.0.2.1:3128
additionalTrustBundle: "{file://../mirror.crt}"
pullSecret: "{file://../pull-secret.json}"
sshKey: "{file://../home/.ssh/id.pub}"
imageDigestSources:
- source: registry.k8s.io
  mirrors: ["mirror.example.com:5000/k8s"]
# These two save a minute and a half on each control-plane node. kubeadm waits for the kubelet to
# replace a mirror pod, and the kubelet waits for an API server that has open watches.
patches:
- target: kubeadm/init.yaml
  kind: KubeletConfiguration
  merge: {syncFrequency: 3s}
- target: kubeadm/init.yaml
  kind: ClusterConfiguration
  merge: {apiServer: {extraArgs: [{name: shutdown-send-retry-after, value: "true"}]}}
controlPlane:
  name: master
  node: &node
    os: debian
    preBootstrapCommands:
    - |
      mkdir -p /etc/cni/net.d
      echo '{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "ptp",
        "ipam": {"type": "host-local", "subnet": "10.244.0.0/24"}}]}' >/etc/cni/net.d/pods.conflist
    # A node in namespaces may lack the rights for both.
    - sed -i '/^cni = /a disable_apparmor = true\nrestrict_oom_score_adj = true' /etc/containerd/config.toml
  hosts:
  - {name: cp-0, addresses: [192.0.2.11/24], gateway: 192.0.2.1}
  - {name: cp-1, addresses: [192.0.2.12/24], gateway: 192.0.2.1}
  - {name: cp-2, addresses: [192.0.2.13/24], gateway: 192.0.2.1}
compute:
- name: worker
  node: *node
  hosts:
  - {name: worker-0, addresses: [192.0.2.21/24], gateway: 192.0.2.1}
