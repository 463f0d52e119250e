# yaml-language-server: $schema=install-config.schema.json
# OpenShift on Nutanix.
apiVersion: v1
release: 4.21.28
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
  nutanix:
    apiVIPs: [198.51.100.5]
    ingressVIPs: [198.51.100.7]
    prismCentral:
      endpoint: {address: prism.example.com, port: 9440}
      username: installer
      password: replace-me # better: "{env://PRISM_PASSWORD}"
    prismElements:
    - name: main
      uuid: 00000000-0000-0000-0000-000000000001
      endpoint: {address: element.example.com, port: 9440}
    subnetUUIDs: [00000000-0000-0000-0000-000000000002]
# A placeholder. Put yours, from console.redhat.com/openshift, beside this file and write "{file://pull-secret.json}".
pullSecret: '{"auths":{"registry.example.com":{"auth":"ZXhhbXBsZTpyZXBsYWNlLW1l"}}}'
# sshKey: "{file://~/.ssh/id_ed25519.pub}"
