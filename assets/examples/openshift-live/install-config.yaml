# yaml-language-server: $schema=install-config.schema.json
# OpenShift on six machines, installed from one ISO.
# A seventh machine, 198.51.100.2, runs dnsmasq and haproxy.
apiVersion: v1
release: 4.21.28
baseDomain: example.com
metadata:
  name: lab
platform:
  none: {}
networking:
  machineNetwork:
  - cidr: 198.51.100.0/24
outputs: [live, dnsmasq, haproxy]
loadBalancerIP: 198.51.100.2
bootstrapHost:
  name: bootstrap
  mac: "52:54:00:00:00:10"
  addresses: [198.51.100.10/24]
  gateway: 198.51.100.1
  nameservers: [198.51.100.2]
  node:
    # The installation erases this disk. A name in /dev/disk/by-path or /dev/disk/by-id is safer than /dev/sda.
    installDisk: /dev/disk/by-path/pci-0000:00:17.0-ata-1
controlPlane:
  name: master
  replicas: 3
  node:
    installDisk: /dev/disk/by-path/pci-0000:00:17.0-ata-1
  hosts:
  - name: master-0
    mac: "52:54:00:00:00:11"
    addresses: [198.51.100.11/24]
    gateway: 198.51.100.1
    nameservers: [198.51.100.2]
  - name: master-1
    mac: "52:54:00:00:00:12"
    addresses: [198.51.100.12/24]
    gateway: 198.51.100.1
    nameservers: [198.51.100.2]
  - name: master-2
    mac: "52:54:00:00:00:13"
    addresses: [198.51.100.13/24]
    gateway: 198.51.100.1
    nameservers: [198.51.100.2]
compute:
- name: worker
  replicas: 2
  node:
    installDisk: /dev/disk/by-path/pci-0000:00:17.0-ata-1
    ntp: [198.51.100.1]
  hosts:
  - name: worker-0
    mac: "52:54:00:00:00:21"
    addresses: [198.51.100.21/24]
    gateway: 198.51.100.1
    nameservers: [198.51.100.2]
  - name: worker-1
    mac: "52:54:00:00:00:22"
    addresses: [198.51.100.22/24]
    gateway: 198.51.100.1
    nameservers: [198.51.100.2]
# This value is a placeholder. Download your pull secret from console.redhat.com/openshift, save it in this
# directory, and replace the value with "{file://pull-secret.json}".
pullSecret: '{"auths":{"registry.example.com":{"auth":"ZXhhbXBsZTpyZXBsYWNlLW1l"}}}'
# To log in to the nodes with SSH, uncomment the next line.
# sshKey: "{file://~/.ssh/id_ed25519.pub}"
