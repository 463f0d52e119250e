release: 4.18.1
featureSet: CustomNoUpgrade
featureGates: [VSphereMultiVCenters=false]
platform: {vsphere: {vCenter: one.example.com, username: admin, password: made-up, datacenter: north, defaultDatastore: store}}
