//! The advice that ends a successful run: what the user does next.

use super::create::Created;
use crate::foundation::plan::Plan;
use install_config::{Distribution, Output};

/// Words in lower case, one of which is in the manifests of every common CNI plugin.
const CNI_WORDS: [&str; 6] = ["cni", "antrea", "calico", "cilium", "flannel", "tigera"];

impl Created {
    /// Returns the advice to print after a successful run: what the user should do next.
    pub fn next_step(&self) -> String {
        let plan = &self.plan;
        if !plan.targets.has_boot_files() {
            return after_manifests(plan, self.lacks_cni()).into();
        }
        let mut advice = how_to_boot(plan);
        if plan.config.is_installed() && plan.creates_kubeadm_cluster() {
            advice.insert_str(0, "compare the cluster with `installer status --live`, and update it with `installer apply`. For new machines: ");
        } else if plan.config.is_installed() {
            advice.insert_str(
                0,
                "the cluster is already installed, so boot only new machines. To add one, ",
            );
        } else if plan.creates_kubeadm_cluster() || plan.is_openshift() {
            advice += " Then log in with auth/kubeconfig.";
        }
        advice
    }

    /// Returns a note if machines could boot a new cluster from these files without a CNI plugin.
    pub fn missing_cni_note(&self) -> Option<&'static str> {
        (self.plan.targets.has_boot_files() && self.lacks_cni()).then_some(
            "No CNI plugin was found in manifests/, and nodes stay NotReady without one. \
             Add its manifest and run `installer create` before you boot, or install the plugin afterwards.",
        )
    }

    fn lacks_cni(&self) -> bool {
        self.plan.creates_kubeadm_cluster() && !self.plan.config.is_installed() && !self.has_cni()
    }

    /// Whether a generated or added manifest seems to install a CNI plugin.
    fn has_cni(&self) -> bool {
        let files = self.outcome.files.iter();
        let generated = files.filter_map(|file| Some((file.path.as_str(), file.result()?)));
        let mut all = generated.chain(self.outcome.added_files().iter());
        all.any(|(path, bytes)| {
            path.starts_with("manifests/") && {
                let text = String::from_utf8_lossy(bytes).to_lowercase();
                CNI_WORDS.iter().any(|word| text.contains(word))
            }
        })
    }
}

/// Returns the next step in a directory that has no files to boot from yet.
fn after_manifests(plan: &Plan, lacks_cni: bool) -> &'static str {
    match plan.config.distribution {
        Distribution::Eks => "run `installer create user-data`. EKS nodes need no manifests.",
        Distribution::Openshift => {
            "edit or add files in manifests/ and openshift/ if needed, then run `installer create ignition-configs`."
        }
        Distribution::Kubernetes if lacks_cni => {
            "add a CNI plugin to manifests/, edit the files in kubeadm/ if needed, then run `installer create user-data`."
        }
        Distribution::Kubernetes | Distribution::Aks => "run `installer create user-data`.",
    }
}

/// Returns how to give the machines their files.
fn how_to_boot(plan: &Plan) -> String {
    let config = &plan.config;
    let has_hosts = config.pools().any(|pool| !pool.hosts.is_empty());
    let has_control_plane_hosts = config
        .control_plane
        .iter()
        .any(|pool| !pool.hosts.is_empty());
    let has_pool_without_hosts = config.pools().any(|pool| pool.hosts.is_empty());
    let is_new = !config.is_installed();
    let mut steps = Vec::new();
    if config.distribution == Distribution::Aks {
        steps.push("apply manifests/ to the cluster");
    }
    if let Some(step) = by_delivery(plan).filter(|_| has_hosts) {
        steps.push(step);
    } else if plan.bootstraps_in_place() {
        return "embed bootstrap-in-place-for-live-iso.ign, or the host's file in hosts/, in the CoreOS live ISO \
                with `coreos-installer iso ignition embed`, and boot the ISO once."
            .into();
    } else if has_hosts {
        steps.push("boot each host from its file in hosts/");
    }
    let needs_first_node = is_new && !has_control_plane_hosts;
    steps.extend(match config.distribution {
        Distribution::Openshift if plan.bootstraps_in_place() => None,
        Distribution::Openshift if is_new && config.bootstrap_host.is_none() && has_hosts => {
            Some("boot the bootstrap machine from bootstrap.ign, and any other machine from master.ign or worker.ign")
        }
        Distribution::Openshift if has_hosts => {
            has_pool_without_hosts.then_some("boot any other machine from master.ign or worker.ign")
        }
        Distribution::Openshift if is_new => {
            Some("boot one machine from bootstrap.ign, and the others from master.ign and worker.ign")
        }
        Distribution::Openshift => Some("boot each new machine from master.ign or worker.ign"),
        Distribution::Kubernetes if needs_first_node && plan.creates_kubeadm_cluster() => {
            Some("boot exactly one machine from user-data/init.*, and the other machines from their pool's file in user-data/")
        }
        Distribution::Eks => Some("put each pool's .b64 file from user-data/ into the pool's launch template"),
        Distribution::Kubernetes | Distribution::Aks if has_hosts => {
            has_pool_without_hosts.then_some("boot any other machine from its pool's file in user-data/")
        }
        Distribution::Kubernetes | Distribution::Aks => Some("boot each machine from its pool's file in user-data/"),
    });
    steps.join(", then ") + "."
}

/// Returns how to boot the hosts from the files in `delivery/`, if the config's `outputs` has any.
fn by_delivery(plan: &Plan) -> Option<&'static str> {
    let steps = [
        (
            Output::Live,
            "embed delivery/live.ign in the CoreOS live ISO with `coreos-installer iso ignition embed`, and boot the hosts from that ISO",
        ),
        (
            Output::Ipxe,
            "serve delivery/ipxe at pointerURL, and boot the hosts from the network",
        ),
        (
            Output::NoCloud,
            "attach each host's ISO image from delivery/ as a CD-ROM, and boot the hosts",
        ),
        (
            Output::GuestInfo,
            "set each virtual machine's properties from its .guestinfo.json file in delivery/, and boot the hosts",
        ),
        (
            Output::KernelArguments,
            "boot each host from its file in hosts/, with the kernel arguments from its .kargs file in delivery/",
        ),
    ];
    let mut steps = steps.into_iter();
    let found = steps.find(|(output, _)| plan.config.outputs.contains(output));
    found.map(|(_, step)| step)
}
