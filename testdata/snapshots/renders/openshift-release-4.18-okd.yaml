release: 4.18.0-okd-scos.10
platform: {none: {}}
