# The cluster of both scenarios. The rig itself is 198.51.100.1.
apiVersion: v1
baseDomain: rig.test
metadata: {name: demo}
platform: {none: {}}
networking:
  machineNetwork: [{cidr: 198.51.100.0/24}]
pullSecret: '{"auths":{"quay.io":{"auth":"cmlnOnJpZw=="}}}'
outputs: [live, ipxe, dnsmasq]
loadBalancerIP: 198.51.100.1
pointerURL: http://198.51.100.1:8080
bootArtifactsBaseURL: http://198.51.100.1:8080/images
bootstrapHost:
  <<: &lan {gateway: 198.51.100.1, nameservers: [198.51.100.1]}
  name: bootstrap
  mac: "52:54:00:00:00:10"
  addresses: [198.51.100.10/24]
  node:
    rootDeviceHints: {model: Fast, minSizeGigabytes: 100, rotational: false}
controlPlane:
  name: master
  replicas: 3
  hosts:
  - <<: *lan
    name: master-0
    mac: "52:54:00:00:00:11"
    addresses: [198.51.100.11/24]
    node:
      rootDeviceHints: {serialNumber: S100}
  - <<: *lan
    name: master-1
    mac: "52:54:00:00:00:12"
    addresses: [198.51.100.12/24]
    node:
      rootDeviceHints: {vendor: RIG}
  - <<: *lan
    name: master-2
    mac: "52:54:00:00:00:13"
    addresses: [198.51.100.13/24]
    node:
      rootDeviceHints: {serialNumber: S300, hctl: "0:0:3:0", wwn: "0x5000c500a1b2c3d4"}
compute:
- name: worker
  replicas: 1
  hosts:
  - <<: *lan
    name: worker-0
    mac: "52:54:00:00:0a:2b"
    interface: bond0.40
    addresses: [198.51.100.21/24]
    node:
      installDisk: /dev/disk/by-id/scsi-35000c500a1b2c3d4
      network:
        ethernets:
          left: {match: {macaddress: "52:54:00:00:0a:2a"}}
          right: {match: {macaddress: "52:54:00:00:0a:2b"}}
        bonds:
          bond0: {interfaces: [left, right], parameters: {mode: active-backup}}
        vlans:
          bond0.40: {id: 40, link: bond0}
