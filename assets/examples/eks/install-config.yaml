# yaml-language-server: $schema=install-config.schema.json
# Self-managed nodes for an existing EKS cluster.
# `aws eks describe-cluster` prints the cluster's endpoint, CA certificate and service network.
apiVersion: v1
distribution: eks
metadata:
  name: demo
existingCluster:
  endpoint: https://api.demo.example.com
  # This certificate is a placeholder. Replace it with "{file://ca.crt}", or with the base64 text from your kubeconfig.
  certificateAuthority: |
    -----BEGIN CERTIFICATE-----
    MIIBhDCCASmgAwIBAgIUKp7PL91y9TDaBUsTOdcu9UUvDiowCgYIKoZIzj0EAwIw
    FjEUMBIGA1UEAwwLcGxhY2Vob2xkZXIwIBcNMjYxMjI1MjEwOTA3WhgPMjEyNjEy
    MDEyMTA5MDdaMBYxFDASBgNVBAMMC3BsYWNlaG9sZGVyMFkwEwYHKoZIzj0CAQYI
    KoZIzj0DAQcDQgAER2zBRkZb846hZK8YmO1Ng2Q0cfZP6mgnx0mKV4EvvdXkYFys
    L/RXS8j8DSR4Beb3sPU7Zby8yukDLqSSiSg54aNTMFEwHQYDVR0OBBYEFASzReHI
    HDPRsVCJuu/PmQhuyNGEMB8GA1UdIwQYMBaAFASzReHIHDPRsVCJuu/PmQhuyNGE
    MA8GA1UdEwEB/wQFMAMBAf8wCgYIKoZIzj0EAwIDSQAwRgIhAKWo8jKzHQs+qd9Y
    fP01tbIZgLALJIDRgZY4+afN2ThNAiEA86oWJqoMwMnO28j1beeYYBO7ShgobyLc
    GwnaBA59mSM=
    -----END CERTIFICATE-----
networking:
  serviceNetwork: [10.100.0.0/16]
compute:
- name: linux
  node:
    os: al2023
    labels:
      example.com/team: web
- name: rocket
  node:
    os: bottlerocket
    maxPods: 58
- name: win
  node:
    os: windows
    taints:
    - {key: os, value: windows, effect: NoSchedule}
