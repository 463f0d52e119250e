# These values are placeholders. To see the command that prints a real value, delete the value's line and run
# `installer validate`.
gcp:
  publicZone: example-com
