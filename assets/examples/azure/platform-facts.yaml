# Placeholders. Delete a line, and the next run prints the command that gives its value.
azure:
  subscriptionID: 00000000-0000-0000-0000-000000000000
  tenantID: 00000000-0000-0000-0000-000000000000
