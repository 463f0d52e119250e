#!/bin/bash
SERVICE=node-image-pull
# shellcheck source-path=SCRIPTDIR source=bootstrap-common.sh
source /usr/local/bin/bootstrap-common.sh

stage fetch-release fetch_release
until image=$(image_for rhel-coreos); do sleep 5; done

if [[ -e /run/ostree-live ]]; then
  # The system's repository is read-only on live media.
  repo=/var/ostreecontainer/repo link_flags=()
  ostree init --repo="$repo" --mode=bare
  if [[ -d /ostree/repo/refs/heads/ostree/container ]]; then
    ostree pull-local --repo="$repo" /ostree/repo
  fi
else
  repo=/ostree/repo link_flags=(-H)
  mount -o rw,remount /sysroot
fi

stage pull retry 10 ostree container image pull --authfile=/root/.docker/config.json \
  "$repo" "ostree-unverified-image:docker://$image"
ref=$(ostree refs --repo="$repo" | grep '^ostree/container/image/docker')
[[ $ref != *$'\n'* ]] || {
  echo "expected one node image in $repo, found: $ref" >&2
  false
}

if [[ -e /run/ostree-live ]]; then
  for deployment in /ostree/deploy/*/deploy/*/; do
    mount -o bind,ro /etc "${deployment}etc"
  done
fi

# What Ignition wrote to /etc must survive the image's own defaults.
skip_list=$(mktemp)
ostree admin config-diff | sed -E 's|^[A-Z] +|/usr/etc/|' >"$skip_list"
checkout=$(node_image_checkout)
rm -rf "$checkout"
stage checkout ostree checkout --repo="$repo" --skip-list="$skip_list" "${link_flags[@]}" "$ref" "$checkout"
rm "$skip_list"

if [[ -e /run/ostree-live ]] && grep -q 'coreos\.liveiso=' /proc/cmdline; then
  rm -rf "$repo"
fi
