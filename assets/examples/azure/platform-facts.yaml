# These values are placeholders. To see the command that prints a real value, delete the value's line and run
# `installer validate`.
azure:
  subscriptionID: 00000000-0000-0000-0000-000000000000
  tenantID: 00000000-0000-0000-0000-000000000000
