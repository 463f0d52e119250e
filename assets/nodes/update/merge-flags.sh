#!/bin/bash
# merge-flags.sh EARLIER WANTED MACHINE GENERATED: prints the kubelet's new kubeadm-flags.env.
# EARLIER and WANTED list the flags that the directory had and has, one on each line. Either may be absent.
# MACHINE is the present kubeadm-flags.env, and GENERATED the one that kubeadm has written from the directory.
#
# A flag that has not changed in the directory stays as the machine has it, since a command of the first boot or an
# administrator may have set it. Standard error gets the name of each whose value from the machine is lost.
set -euf
declare -A earlier=() wanted=() machine=() generated=()

# read_flags ARRAY FILE: a flag may be repeated, and its value may be the next word.
read_flags() {
  local -n flags=$1
  local word name=
  [[ -e $2 ]] || return 0
  # shellcheck disable=SC2013
  for word in $(sed -nE 's/^KUBELET_KUBEADM_ARGS="(.*)" *$/\1/; /^ *--/p' "$2"); do
    [[ $word != --?* ]] || name=${word%%=*}
    flags["$name"]+=" $word"
  done
}
read_flags earlier "$1"
read_flags wanted "$2"
read_flags machine "$3"
read_flags generated "$4"

merged='' present=''
for name in $(printf '%s\n' "${!machine[@]}" "${!generated[@]}" | sort -u); do
  flag=${generated[$name]:-}
  case $name in
    # kubeadm sets these by itself, and drops one that a new version lacks.
    --container-runtime-endpoint | --hostname-override | --pod-infra-container-image | --register-with-taints) ;;
    *)
      if [[ ${earlier[$name]:-} == "${wanted[$name]:-}" && -n ${machine[$name]:-}${wanted[$name]:-} ]]; then
        flag=${machine[$name]:-}
      elif [[ -n ${machine[$name]:-} && ${machine[$name]} != "${earlier[$name]:-}" && ${machine[$name]} != "$flag" ]]; then
        echo "$name" >&2
      fi
      ;;
  esac
  merged+=$flag present+=${machine[$name]:-}
done
# Another order alone must not restart the kubelet.
if [[ -s $3 && $merged == "$present" ]]; then cat "$3"; else echo "KUBELET_KUBEADM_ARGS=\"${merged# }\""; fi
