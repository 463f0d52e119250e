# Placeholders. Delete a line, and the next run prints the command that gives its value.
openstack:
  externalNetworkID: 00000000-0000-0000-0000-000000000000
