# The rules for install disks, and for the outputs that install the hosts: live and ipxe.
--- # an install disk has no default
platform: {none: {}}
outputs: [live]
compute: [{name: worker, replicas: 1, hosts: [{name: w, mac: "52:54:00:00:00:01"}]}]
# error: compute[0].node.installDisk: is required for the live output
# warning: outputs[0]: does not install a bootstrap host
--- # a host without a MAC, and a bootstrap host without a disk
platform: {none: {}}
outputs: [live]
bootstrapHost: {name: b, mac: "52:54:00:00:00:09"}
compute: [{name: worker, replicas: 2, node: {installDisk: /dev/sda}, hosts: [{name: a, mac: "52:54:00:00:00:01"}, {name: w}]}]
# error: compute[0].hosts[1].mac: is required for the live output
# error: bootstrapHost.node.installDisk: is required for the live output
# warning: outputs[0]: does not install the control-plane machines that are not listed
--- # a running cluster's older hosts need no disk
platform: {none: {}}
installed: true
outputs: [live]
bootstrapHost: {name: b}
compute:
- name: worker
  replicas: 2
  hosts: [{name: old, mac: "52:54:00:00:00:01"}, {name: new, mac: "52:54:00:00:00:02", node: {installDisk: /dev/sda}}]
# warning: compute[0].node.installDisk: is required for the live output
# nothing: bootstrapHost.node.installDisk
# nothing: bootstrapHost.mac
--- # disks that are none
platform: {none: {}}
outputs: [live]
compute:
- name: worker
  replicas: 8
  node: {installDisk: /dev/nvme0n1}
  hosts:
  - {name: a, mac: "52:54:00:00:00:01", node: {installDisk: sda}}
  - {name: b, mac: "52:54:00:00:00:02", node: {installDisk: /dev/sda1}}
  - {name: c, mac: "52:54:00:00:00:03", node: {installDisk: /dev/disk/by-id/wwn-0x5-part2}}
  - {name: d, mac: "52:54:00:00:00:04", node: {rootDeviceHints: {rotational: false}}}
  - {name: e, mac: "52:54:00:00:00:05", node: {installDisk: null, rootDeviceHints: {minSizeGigabytes: 0}}}
  - {name: f, mac: "52:54:00:00:00:06", node: {installDisk: null, rootDeviceHints: {rotational: false}}}
  - {name: g, mac: "52:54:00:00:00:07", node: {installDisk: /dev/mapper/mpatha}}
  - {name: h, mac: "52:54:00:00:00:08", node: {installDisk: null, rootDeviceHints: {model: " "}}}
# error: compute[0].hosts[6].node.installDisk: is not the path of a whole physical disk
# error: compute[0].hosts[7].node.rootDeviceHints.model: would match any disk
# nothing: compute[0].node.installDisk
# error: compute[0].hosts[0].node.installDisk: is not the path of a whole physical disk
# error: compute[0].hosts[1].node.installDisk: is not the path of a whole physical disk
# error: compute[0].hosts[2].node.installDisk: is not the path of a whole physical disk
# error: compute[0].hosts[3].node.installDisk: cannot be used together with rootDeviceHints
# error: compute[0].hosts[4].node.rootDeviceHints: would match any disk
# nothing: compute[0].hosts[5].node.rootDeviceHints
--- # settings that no output uses
platform: {none: {}}
bootArtifactsBaseURL: http://a.test
compute: [{name: worker, node: {installDisk: /dev/sda}}]
# warning: compute[0].node.installDisk: is used only by the live and ipxe outputs
# warning: bootArtifactsBaseURL: is used only by the ipxe output
--- # a single node with two different disks
platform: {none: {}}
outputs: [live]
bootstrapInPlace: {installationDisk: /dev/sda}
controlPlane: {replicas: 1, node: {installDisk: /dev/sdb}, hosts: [{name: m, mac: "52:54:00:00:00:01"}]}
compute: [{name: worker, replicas: 0}]
# error: bootstrapInPlace.installationDisk: differs from the host's
# nothing: outputs[0]
--- # no host runs CoreOS
distribution: kubernetes
outputs: [live]
compute: [{name: w, node: {installDisk: /dev/sda}, hosts: [{name: a, mac: "52:54:00:00:00:01"}]}]
# error: outputs[0]: can install only CoreOS
# error: compute[0].node.installDisk: applies only to the OS fedora-coreos
--- # some hosts run CoreOS, and ipxe lacks its URLs
distribution: kubernetes
outputs: [ipxe]
compute:
- {name: w, node: {os: fedora-coreos, installDisk: /dev/sda}, hosts: [{name: a, mac: "52:54:00:00:00:01"}]}
- {name: u, node: {os: ubuntu}, hosts: [{name: b}]}
# warning: outputs[0]: leaves out the hosts that do not run CoreOS, such as b
# error: pointerURL: is required
# error: bootArtifactsBaseURL: is required
--- # what iPXE cannot fetch, and an interface that kernel arguments cannot name
platform: {none: {}}
outputs: [ipxe]
pointerURL: s3://bucket/lab
bootArtifactsBaseURL: http://a.test/images?key=1
compute:
- name: worker
  replicas: 1
  node: {installDisk: /dev/sda, network: {ethernets: {lan: {match: {name: "ens*"}, dhcp4: true}}}}
  hosts: [{name: w, mac: "52:54:00:00:00:01"}]
# error: pointerURL: that iPXE can fetch from
# error: bootArtifactsBaseURL: that iPXE can fetch from
# error: compute[0].node.network.ethernets.lan.match.name: is a pattern
--- # a bond in the initramfs of Flatcar
distribution: kubernetes
outputs: [kernel-arguments]
compute:
- name: w
  node: {network: {ethernets: {a: {}, b: {}}, bonds: {bond0: {interfaces: [a, b], dhcp4: true}}}}
  hosts: [{name: a}]
# warning: compute[0].node.network.bonds: cannot be set up from kernel arguments by Flatcar
