//! [`Config`], the checked config, with defaults filled in and deprecated spellings converted.
//! Its sections are declared in the submodules, by topic.

mod declare;
pub(crate) mod described;
pub(crate) mod disk;
pub(crate) mod inheritance;
pub(crate) mod kubernetes;
pub(crate) mod links;
pub(crate) mod networking;
pub(crate) mod node;
pub(crate) mod openshift;
pub(crate) mod patch;
pub(crate) mod platform;
pub(crate) mod pool;
pub(crate) mod pull_secret;
mod queries;

use crate::release::Release;
use declare::{choices, sections};
use kubernetes::{ExistingCluster, Kubernetes, Pki};
use networking::{Mirror, Networking, Proxy};
use openshift::{
    BootstrapInPlace, Capabilities, CpuPartitioning, CredentialsMode, FeatureGate, FeatureSet,
    OsImageStream, Publish, PublishingStrategy, TrustPolicy,
};
use patch::Patch;
use platform::Platform;
use pool::{Host, Pool};
use serde::Deserialize;
use serde_json::Value;
use std::net::IpAddr;

sections! {
    /// A checked `install-config.yaml`. docs/reference/config-fields.md describes each field.
    #[derive(Default)]
    #[serde(default)]
    pub struct Config {
        /// The cluster's name, from `metadata.name`.
        #[serde(skip)]
        pub name: String,
        /// The parent of the cluster's DNS domain, such as `example.com`. It is always set on
        /// OpenShift.
        pub base_domain: Option<String>,
        /// The kind of cluster that the machines form or join.
        pub distribution: Distribution,
        /// The cloud or other infrastructure on which the machines run.
        #[serde(skip)]
        pub platform: Platform,
        /// The networks of the machines, pods and services.
        pub networking: Networking,
        /// The pool of control-plane machines, or `None` if the nodes join an existing cluster.
        pub control_plane: Option<Pool>,
        /// The pool of OpenShift's arbiter, a machine that is the third etcd member beside a
        /// control plane of two. It is `None` if the cluster has no arbiter.
        pub arbiter: Option<Pool>,
        /// The pools of worker machines. There is at least one.
        pub compute: Vec<Pool>,
        /// The registry credentials, as JSON on one line. OpenShift always has them.
        pub pull_secret: Option<String>,
        /// The `sshKey` field as written: public SSH keys, one a line, with any comments.
        /// [`Config::ssh_keys`] splits it into keys.
        pub ssh_key: Option<String>,
        /// The HTTP proxy that the nodes and the cluster use.
        pub proxy: Option<Proxy>,
        /// The CA certificates, as PEM, that the nodes trust in addition to the public ones.
        pub additional_trust_bundle: Option<String>,
        /// The setting for when OpenShift's own components trust `additional_trust_bundle`.
        pub additional_trust_bundle_policy: TrustPolicy,
        /// The registry mirrors in the deprecated field `imageContentSources`. [`Config::mirrors`]
        /// returns these together with `image_digest_sources`.
        pub image_content_sources: Vec<Mirror>,
        /// The registry mirrors in `imageDigestSources`. [`Config::mirrors`] returns these together
        /// with the deprecated `image_content_sources`.
        pub image_digest_sources: Vec<Mirror>,
        /// The set of OpenShift preview features to turn on, or `None` for the release's defaults.
        pub feature_set: Option<FeatureSet>,
        /// The OpenShift feature gates that the config turns on or off by name, in the order
        /// written.
        pub feature_gates: Vec<FeatureGate>,
        /// The optional OpenShift components to install, or `None` for all of them.
        pub capabilities: Option<Capabilities>,
        /// The setting for whether OpenShift's API and ingress face the internet.
        pub publish: Publish,
        /// The choice of which of the API and the ingress is public, for [`Publish::Mixed`].
        pub operator_publishing_strategy: Option<PublishingStrategy>,
        /// The way OpenShift's components get cloud credentials, or `None` to let it decide.
        pub credentials_mode: Option<CredentialsMode>,
        /// The setting for whether OpenShift is set up for workload partitioning.
        pub cpu_partitioning_mode: CpuPartitioning,
        /// The operating system of OpenShift's nodes, as the config names it. [`Config::os_stream`]
        /// returns the one that the cluster uses.
        pub os_image_stream: Option<OsImageStream>,
        /// The settings of a single OpenShift node that bootstraps itself.
        pub bootstrap_in_place: BootstrapInPlace,
        /// Whether the nodes run in FIPS mode.
        pub fips: bool,
        /// Whether the cluster has been installed already, or `None` if neither the config nor an
        /// earlier run in this directory says so. See [`Config::is_installed`] and
        /// [`Config::denies_being_installed`].
        pub installed: Option<bool>,
        /// The prefix of the names of cloud resources, or `None` for a generated one.
        #[serde(rename = "infraID")]
        pub infra_id: Option<String>,
        /// The OpenShift release image as the config names it. [`Config::release`] has the image
        /// that is actually used, which may come from an override or from `release.json`.
        pub release_image: Option<String>,
        /// The OpenShift or OKD release to install, or `None` on the other distributions.
        #[serde(skip)]
        pub release: Option<Release>,
        /// The URL at which the user serves the Ignition files for machines to fetch.
        #[serde(rename = "pointerURL")]
        pub pointer_url: Option<String>,
        /// The URL at which the user serves the kernel, initramfs and root file system of CoreOS's
        /// live system.
        #[serde(rename = "bootArtifactsBaseURL")]
        pub boot_artifacts_base_url: Option<String>,
        /// The `kubernetes` section: the version, the API's address and so on. It is empty on
        /// OpenShift and EKS.
        pub kubernetes: Kubernetes,
        /// The settings of the cluster's certificate authorities, which are always there if kubeadm
        /// creates the cluster.
        pub pki: Option<Pki>,
        /// The cluster that the nodes join, or `None` if the generated files create a new cluster.
        pub existing_cluster: Option<ExistingCluster>,
        /// OpenShift's bootstrap machine, if the config describes it.
        pub bootstrap_host: Option<Host>,
        /// The changes to generated objects, in the order in which they are applied.
        pub patches: Vec<Patch>,
        /// The files and folders to copy into `manifests/`, relative to the config's folder.
        pub extra_manifests: Vec<String>,
        /// Whether to generate OpenShift's Machine and MachineSet manifests, or `None` if the
        /// config does not say.
        #[serde(rename = "machineAPI")]
        pub machine_api: Option<bool>,
        /// The optional files to generate in `delivery/`, such as a dnsmasq or HAProxy
        /// configuration.
        pub outputs: Vec<Output>,
        /// The address of the user's load balancer. The generated DNS records point at it if the
        /// cluster has no virtual IP address.
        #[serde(rename = "loadBalancerIP")]
        pub load_balancer_ip: Option<IpAddr>,
        /// The whole checked config as JSON, including fields that this struct lacks. Use it to
        /// copy, show or compare the config; to read one field, use the struct's own.
        /// It lacks what `agent-config.yaml` and `platform.baremetal.hosts` add to the pools.
        #[serde(skip)]
        pub values: Value,
        /// The content of `agent-config.yaml` as JSON, or null if there is no such file. It may
        /// hold passwords. Use it only to tell what has changed.
        #[serde(skip)]
        pub agent_values: Value,
    }
}

choices! {
    /// The Kubernetes distribution that the config is for.
    #[derive(Default)]
    pub enum Distribution {
        /// An OpenShift or OKD cluster.
        #[default]
        Openshift = "openshift",
        /// Plain Kubernetes, set up by kubeadm: a new cluster, or workers that join an existing
        /// one.
        Kubernetes = "kubernetes",
        /// Nodes for an EKS cluster.
        Eks = "eks",
        /// Nodes for an AKS cluster.
        Aks = "aks",
    }

    /// An optional kind of file to generate, as listed in the config's `outputs`.
    pub enum Output {
        /// The files that cloud-init's NoCloud data source reads, for each host.
        NoCloud = "nocloud",
        /// VMware's guestinfo properties for each host.
        GuestInfo = "guestinfo",
        /// The kernel command line that boots each host.
        KernelArguments = "kernel-arguments",
        /// A dnsmasq configuration with the cluster's DNS records and DHCP leases.
        Dnsmasq = "dnsmasq",
        /// An HAProxy configuration for the cluster's load balancer.
        Haproxy = "haproxy",
        /// One Ignition config for CoreOS's live system, which installs whichever host boots it.
        Live = "live",
        /// A folder to serve over HTTP, from which iPXE installs each host.
        Ipxe = "ipxe",
        /// An inventory for Ansible.
        Ansible = "ansible",
    }
}

impl Config {
    /// Builds the `Config` from a config's JSON that has passed validation. An error means that the
    /// validation missed something, which is a bug.
    pub(crate) fn from_checked(
        values: Value,
        release: Option<Release>,
    ) -> serde_json::Result<Self> {
        let config = Self::deserialize(&values)?;
        Ok(Self {
            name: String::deserialize(&values["metadata"]["name"])?,
            platform: Platform::from_checked(&values["platform"])?,
            release,
            values,
            ..config
        })
    }
}
