release: 4.18.30
platform: {none: {}}
