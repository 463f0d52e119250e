release: 5.0.0-okd-scos.8
featureSet: OKD
controlPlane:
  replicas: 2
  fencing:
    credentials:
    - {hostName: m-0, address: "redfish+https://bmc-0", username: admin, password: made-up}
    - {macAddress: 52-54-00-00-00-0A, address: "redfish+https://bmc-1", username: admin, password: made-up}
compute: [{name: worker, replicas: 0}]
platform: {none: {}}
