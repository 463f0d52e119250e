# shellcheck shell=bash
# Sourced by the scripts in hack/ and .ci/.
repository=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
tools=${INSTALLER_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/installer-tools}
target=${CARGO_TARGET_DIR:-$repository/target}
# The build that the scripts use. `.ci/run --quick` sets this to debug, which the tests have built already.
export INSTALLER_BUILD=${INSTALLER_BUILD:-release}
export INSTALLER=$target/$INSTALLER_BUILD/installer
export NODE_ROOT=$tools/node-root
export CONSUMER_ROOT=$tools/consumer-root
# bookworm has RHEL 9's systemd 252, and podman 4. trixie has systemd 257 and podman 5.
export SUITE=${SUITE:-bookworm}
export BOOTSTRAP_CACHE=${BOOTSTRAP_CACHE:-$tools/bootstrap-$SUITE}
export PATH=$PATH:$tools/conda/bin:$tools/python/bin:$tools/debian/usr/bin:/usr/sbin:/sbin

build() {
  # The tests turn on more features of some dependencies. With --all-targets, the debug build shares their work.
  local flag=--all-targets
  [[ $INSTALLER_BUILD == debug ]] || flag=--release
  cargo build --quiet --locked "$flag" --manifest-path "$repository/Cargo.toml"
}

# 77 is the status by which a check says that it could not run.
skip() {
  echo "SKIPPED, not passed: $1" >&2
  exit 77
}
