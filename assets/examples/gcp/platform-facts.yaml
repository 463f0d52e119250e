# Placeholders. Delete a line, and the next run prints the command that gives its value.
gcp:
  publicZone: example-com
