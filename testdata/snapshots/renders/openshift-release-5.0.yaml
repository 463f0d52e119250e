release: 5.0.0
machineAPI: true
platform:
  vsphere:
    vcenters: [{server: one.example.com, user: admin, password: made-up, datacenters: [north]}]
    failureDomains:
    - name: a
      region: r
      zone: a
      server: one.example.com
      topology: {datacenter: north, computeCluster: /north/host/a, networks: [net], datastore: /north/datastore/a}
