distribution: kubernetes
compute:
- name: worker
  node: {labels: {kept: "not valid!", Removed: "not valid!", removed: "not valid!"}}
