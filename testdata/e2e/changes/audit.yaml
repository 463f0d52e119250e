# An audit policy that logs only the requests of the user alice.
apiVersion: audit.k8s.io/v1
kind: Policy
rules:
- {level: Metadata, users: [alice]}
