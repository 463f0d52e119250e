# shellcheck shell=bash
# Receives a script with its variables and files from standard input, and runs it in a private folder in memory.
# bash reads this text from standard input too. The braces make it read to the end before it runs anything.
# Three things follow: a line with the script's name and a length, a .tar.gz in base64 of that length, and the script's input.
{
  set -euo pipefail
  export LC_ALL=C HOME=/root PATH=$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin:/sbin:/opt/bin
  read -r script length
  read -r -N "$length" archive
  folder=$(mktemp -d /dev/shm/installer.XXXXXXXX)
  trap 'rm -rf "$folder"' EXIT
  cd "$folder"
  printf %s "$archive" | base64 -d | tar -xzm --no-same-owner
  set -a
  # shellcheck source=/dev/null
  source ./variables
  umask 022
  # Whatever was printed before this line came from the login, not from the script.
  echo installer-script-starts
  echo installer-script-starts >&2
  bash "./$script"
  exit
}
