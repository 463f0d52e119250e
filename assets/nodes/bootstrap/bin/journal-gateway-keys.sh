#!/bin/bash
set -euo pipefail
user=systemd-journal-gateway
id "$user" >/dev/null 2>&1 || useradd --system --no-create-home --shell /sbin/nologin "$user"
chown "$user": /opt/openshift/tls/journal-gatewayd.{key,crt}
