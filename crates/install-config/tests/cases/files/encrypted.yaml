baseDomain: ENC[data]
sops: {version: 3.9.0}
