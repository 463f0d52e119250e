#!/bin/bash
# The second step of a restore, on every host: stops the control plane, and moves etcd's data and kubeadm's files aside.
# The machine is then like one that has not yet joined, except that its other pods keep running.
# Prints each folder in which this or an earlier restore has kept etcd's data. IS_FIRST says whether this host starts first.
# shellcheck source=assets/nodes/etcd/restore.sh
source ./restore.sh
lock
kept=$state/etcd/replaced/${RUN:?}

# processes PATTERN: only those on the host's network, since a pod may run a control plane of its own.
processes() {
  pgrep --ns 1 --nslist net --full "^([^ ]*/)?$1"
}

# end_processes PATTERN SECONDS
end_processes() {
  local deadline=$((SECONDS + $2))
  processes "$1" | xargs -r kill || true
  while processes "$1" >/dev/null && ((SECONDS < deadline)); do sleep 0.2; done
  processes "$1" | xargs -r kill -KILL || true
}

# The kubelet may still have been starting a container when it stopped.
has_stopped() {
  # An API server would wait a minute for its watches to end.
  end_processes 'kube-(apiserver|controller-manager|scheduler) ' 2
  end_processes "etcd .*--data-dir=$ETCD_DATA( |$)" 15
  sleep 1
  ! processes "(kube-apiserver |etcd .*--data-dir=$ETCD_DATA( |$))"
}

keep_files() {
  local files=(etc/kubernetes) file
  for file in var/lib/kubelet/{config.yaml,instance-config.yaml,kubeadm-flags.env,pki}; do
    if [[ -e /$file ]]; then files+=("$file"); fi
  done
  tar -C / -cf "$kept/kubernetes.tar" "${files[@]}"
  sync "$kept/kubernetes.tar" "$kept"
}

# The data is removed only once its copy is whole and on the disk.
keep_data() {
  cp -alT "$ETCD_DATA/member" "$kept/part" 2>/dev/null || { rm -rf "$kept/part" && cp -aT "$ETCD_DATA/member" "$kept/part"; }
  sync
  mv "$kept/part" "$kept/member"
  sync
  mv "$ETCD_DATA/member" "$ETCD_DATA/member.removed"
}

echo "$RUN" >$state/restore-run
systemctl stop installer-node
# After a reboot, a founder must neither found another cluster nor apply the first day's manifests.
touch $state/rejoins
install -d -m 700 $state/etcd{,/replaced} "$kept"
if [[ -e $state/given.tar ]]; then tar -C / -xpf $state/given.tar; fi
keep_files

# Undoing an unfinished update would bring back the old control plane's files. What else it has done is unknown, so the
# machine records nothing.
if [[ -d $state/update/pending ]]; then
  rm -f /etc/installer/{record.json,steps/55-record.sh}
  mv $state/update/pending "$kept/unfinished-update"
fi

say 'stopping the control plane'
# Flatcar starts the kubelet again. Without its config, it starts no pod.
rm -f /var/lib/kubelet/config.yaml $manifests/{etcd,restore-etcd,kube-{apiserver,controller-manager,scheduler}}.yaml
systemctl stop kubelet
wait_for 'etcd and the API server to stop' has_stopped

rm -rf "$ETCD_DATA/member.removed"
if [[ -d $ETCD_DATA/member ]]; then keep_data; fi
rm -rf "$ETCD_DATA/member.removed"
[[ ${IS_FIRST:?} == true ]] || rm -rf "$work"
rmdir "$ETCD_DATA/lost+found" 2>/dev/null || true

# kubeadm makes these anew, which also replaces certificates that have expired.
rm -f /etc/kubernetes/{admin,super-admin,kubelet,bootstrap-kubelet,controller-manager,scheduler}.conf \
  $pki/{apiserver{,-kubelet-client,-etcd-client},front-proxy-client,etcd/{server,peer,healthcheck-client}}.{crt,key} \
  /var/lib/kubelet/pki/kubelet-client-* $state/{given.tar,before-renewal.tar} $state/done/{50-kubeadm,55-record}.sh
sync
for folder in "$state"/etcd/replaced/*; do
  if [[ -d $folder/member ]]; then echo "$folder"; fi
done
