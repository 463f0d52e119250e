# shellcheck shell=bash
# What the bootstrap's services share. Sourcing it starts the calling service's record.
set -eEuo pipefail
shopt -s inherit_errexit

# shellcheck source=/dev/null
source /etc/installer/bootstrap.env
ASSETS=/opt/openshift

# retry SECONDS COMMAND...: for as long as it takes.
retry() {
  local pause=$1
  shift
  until "$@"; do sleep "$pause"; done
}

# record PHASE [STAGE [RESULT]] appends to the service's record, which `openshift-install analyze` reads.
# A record that cannot be written does not stop the bootstrap.
record() {
  local file=/var/log/openshift/$SERVICE.json line='' message=''
  if [[ ${3-} == failure ]]; then
    line=$failed_at
    message=$(journalctl --unit="$SERVICE.service" --lines=3 --output=cat 2>/dev/null) || true
  fi
  {
    mkdir -p "${file%/*}"
    [[ -s $file ]] || echo '[]' >"$file"
    jq --arg phase "$1" --arg stage "${2-}" --arg result "${3-}" --arg errorLine "$line" --arg errorMessage "$message" \
      '. + [{timestamp: (now | todate), $phase, $stage, $result, $errorLine, $errorMessage}
        | with_entries(select(.value != ""))]' "$file" >"$file.new" && mv "$file.new" "$file"
  } || true
}

# stage NAME COMMAND...
stage() {
  current_stage=$1
  shift
  record 'stage start' "$current_stage"
  "$@"
  record 'stage end' "$current_stage" success
  current_stage=''
}

end_record() {
  local status=$? result=success
  ((status == 0)) || result=failure
  [[ -z $current_stage ]] || record 'stage end' "$current_stage" "$result"
  record 'service end' '' "$result"
}

fetch_release() {
  podman image exists "$RELEASE_IMAGE" || retry 5 podman pull --quiet "$RELEASE_IMAGE"
}

# A payload for several architectures has two digests, of which this host runs one.
pinned_release() {
  podman image inspect "$RELEASE_IMAGE" | jq -r --arg release "$RELEASE_IMAGE" \
    '.[0] | .Digest as $digest | [(.RepoDigests // [])[] | select(contains($digest))][0] // $release'
}

# image_for COMPONENT
image_for() {
  local release
  release=$(pinned_release)
  podman run --rm --quiet --network=none "$release" image "$1"
}

# Where the node image is checked out, which must be beside its repository.
node_image_checkout() {
  if [[ -e /run/ostree-live ]]; then echo /var/ostreecontainer/checkout; else echo /ostree/repo/tmp/node-image; fi
}

current_stage='' failed_at=''
trap 'failed_at="$LINENO ${FUNCNAME[0]-main} ${BASH_SOURCE[0]}"' ERR
trap end_record EXIT
record 'service start'
export ASSETS
