# shellcheck shell=bash
# What the bootstrap's services share. Sourcing it starts the calling service's record.
set -eEuo pipefail
shopt -s inherit_errexit

# shellcheck source=/dev/null
source /etc/installer/bootstrap.env
# Set only where the host goes on to become the cluster's one node.
export INSTALLATION_DISK=
if [[ -e /etc/installer/single-node.env ]]; then
  # shellcheck source=/dev/null
  source /etc/installer/single-node.env
fi
# shellcheck source-path=SCRIPTDIR source=bootstrap-record.sh
source /usr/local/bin/bootstrap-record.sh

export ASSETS=/opt/openshift
# The release's list of its components.
IMAGE_LIST=$ASSETS/image-references
# The files of /etc that the node image must leave alone. It exists until the image's /etc is copied in whole.
export KEPT_IN_ETC=$ASSETS/node-image-skip-list

# retry SECONDS COMMAND...: for as long as it takes.
retry() {
  until "${@:2}"; do sleep "$1"; done
}

# is_at_least TEXT MAJOR MINOR: false if the text holds no version.
is_at_least() {
  [[ $1 =~ ([0-9]+)\.([0-9]+) ]] && ((BASH_REMATCH[1] > $2 || BASH_REMATCH[1] == $2 && BASH_REMATCH[2] >= $3))
}

# release_is_at_least MAJOR MINOR: by the version that the payload states.
# A custom payload may state any version. It is then taken to be the release that this host's files were made for.
release_is_at_least() {
  local version
  version=$(jq -r .metadata.name "$IMAGE_LIST")
  [[ $version =~ ^(4\.(1[0-9]|2[0-3])|[5-9]\.[0-9]+)\. ]] || version=$RELEASE_MINOR
  is_at_least "$version" "$@"
}

# mark FILE: only once the work that it stands for would survive a power cut.
mark() {
  sync --file-system /etc "$ASSETS"
  touch "$1"
  sync --file-system "$1"
}

# save FILE COMMAND...: the command's whole output, or no file.
save() {
  "${@:2}" >"$1.part" || return
  sync "$1.part"
  mv "$1.part" "$1"
}

# run_podman OPTION... IMAGE ARGUMENT...
# The output reaches the journal through the service, and podman's default log would put it there again.
run_podman() {
  podman run --rm --quiet --log-driver=k8s-file "$@"
}

# The mirrors are set to serve digests only. This one pull asks them for a tag too, before it asks the source.
pull_release() {
  local registries=/run/registries-by-tag.conf
  sed -E 's/^( *mirror-by-digest-only *= *)true/\1false/; s/^( *pull-from-mirror *= *)"digest-only"/\1"all"/' \
    /etc/containers/registries.conf >"$registries"
  podman image exists "$RELEASE_IMAGE" || CONTAINERS_REGISTRIES_CONF=$registries podman pull --quiet "$RELEASE_IMAGE"
}

check_architecture() {
  local host image
  host=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
  image=$(podman image inspect "$RELEASE_IMAGE" | jq -r '.[0].Architecture')
  if [[ $image != "$host" ]]; then
    echo "The release image is for $image, and this host is $host." >&2
    return 1
  fi
}

# A payload for several architectures has two digests, of which this host runs one.
pinned_release() {
  podman image inspect "$RELEASE_IMAGE" | jq -r --arg release "$RELEASE_IMAGE" \
    '.[0] | .Digest as $digest | [(.RepoDigests // [])[] | select(contains($digest))][0] // $release'
}

print_image_list() {
  local release
  release=$(pinned_release) || return
  run_podman --network=none --entrypoint=cat "$release" /release-manifests/image-references
}

fetch_release() {
  retried_stage pull-release-image 5 pull_release
  stage check-architecture check_architecture
  [[ -e $IMAGE_LIST ]] || retried_stage list-images 5 save "$IMAGE_LIST" print_image_list
}

# image_for COMPONENT...: of the first that the release has.
# It runs no container: in a unit of Type=notify, podman would tell systemd that the container is the service.
image_for() {
  local names=$*
  jq -r '(.spec.tags | map({(.name): .from.name}) | add) as $images
    | first($images[$ARGS.positional[]] | values)' "$IMAGE_LIST" --args "$@" | grep . || {
    echo "The release has no component named ${names// / or }." >&2
    return 1
  }
}

# Where the node image is checked out, which must be beside its repository.
node_image_checkout() {
  if [[ -e /run/ostree-live ]]; then echo /var/ostreecontainer/checkout; else echo /ostree/repo/tmp/node-image; fi
}
