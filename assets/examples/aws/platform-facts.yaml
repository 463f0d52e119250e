# Placeholders. Delete a line, and the next run prints the command that gives its value.
aws:
  publicZoneID: Z0000000EXAMPLE
