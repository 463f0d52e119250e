# These values are placeholders. To see the command that prints a real value, delete the value's line and run
# `installer validate`.
ibmcloud:
  accountID: "00000000000000000000000000000000"
  cisInstanceCRN: "crn:v1:bluemix:public:internet-svcs:global:a/ACCOUNT:INSTANCE::"
  dnsZoneID: "00000000000000000000000000000000"
  zones: [us-south-1, us-south-2, us-south-3]
