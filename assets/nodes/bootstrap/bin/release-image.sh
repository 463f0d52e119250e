#!/bin/bash
SERVICE='release-image'
# shellcheck source-path=SCRIPTDIR source=bootstrap-common.sh
source /usr/local/bin/bootstrap-common.sh

check_architecture() {
  local host image
  host=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
  image=$(podman image inspect "$RELEASE_IMAGE" | jq -r '.[0].Architecture')
  if [[ $image != "$host" ]]; then
    mkdir -p /etc/issue.d
    echo "The release image is for $image, and this host is $host." | tee /etc/issue.d/50-release-image.issue >&2
    return 1
  fi
}

stage pull-release-image fetch_release
stage check-architecture check_architecture
