#!/bin/bash
# Founds or joins the cluster. No attempt destroys data that it did not make, or that a cluster needs.
# Reads from node.env: API_PORT, ETCD_DATA, ROLE.
set -o pipefail
state=/var/lib/installer
# A reset deletes the files that the node was given. This copy exists while an attempt is open.
given=$state/given.tar
config=/etc/installer/kubeadm.yaml
has_etcd_data() { [[ -n $ETCD_DATA && -d $ETCD_DATA/member ]]; }
# shellcheck source=assets/nodes/linux/control-plane.sh
[[ -z $API_PORT ]] || source /etc/installer/control-plane.sh

has_kubelet_joined() { [[ -s /etc/kubernetes/kubelet.conf && -s /var/lib/kubelet/pki/kubelet-client-current.pem ]]; }

leave_others_work_alone() {
  if [[ -e /etc/kubernetes/kubelet.conf ]]; then
    echo 'this machine is a node already'
    exit 0
  elif has_etcd_data; then
    echo "$ETCD_DATA holds an earlier etcd's data, which is left as it is; move it away to go on"
    exit 1
  fi
}

begin_attempt() {
  leave_others_work_alone
  # kubeadm wants these folders empty, which a new ext4 disk is not.
  rmdir /etc/kubernetes/manifests/lost+found ${ETCD_DATA:+"$ETCD_DATA"/lost+found} 2>/dev/null || true
  mkdir -p /etc/kubernetes /var/lib/kubelet
  (umask 077 && tar -C / -cf $given.part etc/kubernetes var/lib/kubelet)
  sync $given.part
  mv $given.part $given
  sync
}

finish() {
  sync
  rm $given
  exit 0
}

# kubeadm's own phase would delete etcd's data whether or not the member could leave. Here it has left, or never was.
undo_attempt() {
  local socket
  socket=$(sed -n 's/^ *criSocket: *//p' $config | tr -d "\"'")
  # Flatcar starts the kubelet again as soon as kubeadm stops it. Without its config, it starts no pod.
  rm -f /var/lib/kubelet/config.yaml
  kubeadm reset --force --skip-phases=remove-etcd-member ${socket:+"--cri-socket=$socket"}
  if has_etcd_data; then
    rm -r "$ETCD_DATA/member"
  fi
  tar -C / -xpf $given
  sync
  rm $given
}

# Others may have joined already, so a founder that has data goes on from where it stopped.
resume_founding() {
  local file checks=("DirAvailable-${ETCD_DATA//\//-}" Port-{"$API_PORT",2379,2380,10250,10257,10259}
    FileAvailable--etc-kubernetes-manifests-{etcd,kube-{apiserver,controller-manager,scheduler}}.yaml)
  # A power cut leaves files empty, and kubeadm makes a certificate anew only if its key is gone too.
  while read -r file; do rm -f "$file" "${file%.*}".{crt,key}; done < <(find /etc/kubernetes -type f -empty)
  tar -C / -xpf $given etc/kubernetes
  kubeadm init --config $config "${checks[@]/#/--ignore-preflight-errors=}"
}

found_unless_cluster_exists() {
  if [[ -e $given ]]; then
    if has_etcd_data || [[ -z $ETCD_DATA && -e /etc/kubernetes/admin.conf ]]; then
      resume_founding
      finish
    fi
    undo_attempt
  fi
  if ! does_cluster_exist; then
    begin_attempt
    kubeadm init --config $config
    finish
  fi
  echo 'the cluster exists, so this machine joins it'
  touch $state/rejoins
}

# While an attempt was open, somebody may have joined the machine by hand.
join_as_worker() {
  if [[ -e $given ]]; then
    if has_kubelet_joined; then finish; fi
    undo_attempt
  fi
  begin_attempt
  kubeadm join --config $config
}

join_control_plane() {
  log_in
  if [[ -e $given ]] && has_kubelet_joined && has_finished_joining; then finish; fi
  forget_former_self
  if [[ -e $given ]]; then undo_attempt; fi
  begin_attempt
  # shellcheck disable=SC2119
  join_with_new_token
}

[[ -e $given ]] || leave_others_work_alone
systemctl enable kubelet
if [[ $ROLE == init ]]; then
  [[ -e $state/rejoins ]] || found_unless_cluster_exists
  config=/etc/installer/kubeadm-join.yaml
fi
if [[ -z $API_PORT ]]; then join_as_worker; else join_control_plane; fi
finish
