# yaml-language-server: $schema=install-config.schema.json
# OpenShift on vSphere.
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
  vsphere:
    apiVIPs: [198.51.100.5]
    ingressVIPs: [198.51.100.7]
    vcenters:
    - server: vcenter.example.com
      user: installer@vsphere.local
      password: replace-me # to keep the password out of this file, use "{env://VCENTER_PASSWORD}"
      datacenters: [main]
    failureDomains:
    - name: main
      region: main
      zone: main
      server: vcenter.example.com
      topology:
        datacenter: main
        computeCluster: /main/host/compute
        datastore: /main/datastore/storage
        networks: [VM Network]
# This value is a placeholder. Download your pull secret from console.redhat.com/openshift, save it in this
# directory, and replace the value with "{file://pull-secret.json}".
pullSecret: '{"auths":{"registry.example.com":{"auth":"ZXhhbXBsZTpyZXBsYWNlLW1l"}}}'
# To log in to the nodes with SSH, uncomment the next line.
# sshKey: "{file://~/.ssh/id_ed25519.pub}"
