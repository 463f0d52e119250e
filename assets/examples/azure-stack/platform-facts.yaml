# These values are placeholders. To see the command that prints a real value, delete the value's line and run
# `installer validate`.
azure:
  subscriptionID: 00000000-0000-0000-0000-000000000000
  tenantID: 00000000-0000-0000-0000-000000000000
  stackMetadata:
    galleryEndpoint: https://gallery.local.stack.example.com/
    graphEndpoint: https://graph.local.stack.example.com/
    authentication:
      loginEndpoint: https://login.local.stack.example.com/
      audiences: [https://management.stack.example.com/00000000-0000-0000-0000-000000000000]
