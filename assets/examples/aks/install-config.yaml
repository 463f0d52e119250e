# yaml-language-server: $schema=install-config.schema.json
# Your own machines as nodes of an existing AKS cluster.
# `az aks show` prints the cluster's Kubernetes version and service network.
apiVersion: v1
distribution: aks
metadata:
  name: demo
kubernetes:
  version: 1.34.3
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
  serviceNetwork: [10.0.0.0/16]
compute:
- name: linux
  node:
    os: ubuntu
    bootstrappingMethod: UseAzureMsiToMakeCSR
    managedIdentity: # `az identity show` prints these values as clientId and principalId
      clientID: 00000000-0000-0000-0000-000000000001
      objectID: 00000000-0000-0000-0000-000000000002
- name: win
  node:
    os: windows
    bootstrappingMethod: UseArcMsiToMakeCSR
  hosts:
  - name: win-0
    managedIdentity: # each Azure Arc machine has its own managed identity
      objectID: 00000000-0000-0000-0000-000000000003
