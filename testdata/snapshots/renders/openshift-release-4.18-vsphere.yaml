release: 4.18.30
machineAPI: true
compute: [{name: worker, replicas: 1}]
platform:
  vsphere:
    apiVIPs: [10.0.0.5]
    ingressVIPs: [10.0.0.7]
    vcenters: [{server: one.example.com, user: admin, password: made-up, datacenters: [north]}]
    failureDomains:
    - {name: first, region: north, zone: a, server: one.example.com, topology: {datacenter: north, computeCluster: c, datastore: s, networks: [lan]}}
