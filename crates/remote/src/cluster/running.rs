//! Reads a running OpenShift cluster, for `pin --from-cluster` and `status --live`: its release, what
//! it gives a new machine, and its nodes.

mod hosts;
mod release;

pub use hosts::HostStatus;
pub use release::RunningRelease;

use super::{
    Api, ApiError, Error, Kind, Kubeconfig,
    objects::{ClusterVersion, MachineConfigPool, OSImageStream},
    printable,
};
use crate::registry::BootImages;
use install_config::{ClusterPin, Config, Pin};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::{ConfigMap, Node, Secret};
use serde_json::json;
use std::time::{Duration, Instant};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(15);
/// The namespace and the name of the Secret in which the machine config operator keeps the workers'
/// current pointer config.
const USER_DATA: (&str, &str) = ("openshift-machine-api", "worker-user-data-managed");
/// The namespace and the name of the ConfigMap with the CAs of the machine config server. It exists
/// once the installer's CA has been replaced, or the operator has taken it over.
const SERVER_CA: (&str, &str) = (
    "openshift-machine-config-operator",
    "machine-config-server-ca",
);
/// The namespace and the name of the ConfigMap that lists the release's boot images.
const BOOT_IMAGES: (&str, &str) = ("openshift-machine-config-operator", "coreos-bootimages");
const OPERATOR_FIX: &str = "the Machine Config Operator writes this Secret; \
     check `oc get clusteroperator machine-config`";

/// A connection to the OpenShift cluster that an install directory has made. It only reads.
pub struct RunningOpenShift {
    api: Api,
    id: String,
    /// The release that the cluster runs.
    pub release: RunningRelease,
}

impl RunningOpenShift {
    /// Connects to the cluster of `kubeconfig`. Fails unless it has the ID `id`, and has completed
    /// its installation. No request goes on after `deadline`.
    pub fn connect(
        kubeconfig: &Kubeconfig,
        id: &str,
        deadline: Option<Instant>,
    ) -> Result<Self, Error> {
        let api = Api::new(kubeconfig, REQUEST_TIMEOUT)?;
        api.set_deadline(deadline);
        let version: ClusterVersion = api
            .find(None, "version")
            .map_err(|error| api.error("read the ClusterVersion", error))?
            .ok_or_else(|| {
                api.other_cluster(
                    "it has no ClusterVersion, so it is not OpenShift or is still bootstrapping",
                )
            })?;
        if let Some(why) = version.other_id(id) {
            return Err(api.other_cluster(&why));
        }
        let release = RunningRelease::of(&version.status).ok_or_else(|| {
            Error::new(
                Kind::Failed,
                "the cluster has not completed its installation",
                "the files need no change until the installation completes; run `installer \
                 wait-for install-complete`",
            )
        })?;
        Ok(Self {
            api,
            id: id.into(),
            release,
        })
    }

    /// Returns the CAs, the Ignition version and the OS image stream that the cluster gives a new worker.
    pub fn cluster_pin(&self) -> Result<ClusterPin, Error> {
        let (namespace, name) = USER_DATA;
        let what = format!("the Secret {namespace}/{name}");
        let unusable = |why: &str| Error::new(Kind::Failed, format!("{what} {why}"), OPERATOR_FIX);
        let secret: Secret = self
            .api
            .find(Some(namespace), name)
            .map_err(|error| self.api.error(&format!("read {what}"), error))?
            .ok_or_else(|| unusable("does not exist"))?;
        let user_data = secret.data.unwrap_or_default().remove("userData");
        let user_data = user_data.ok_or_else(|| unusable("has no userData"))?;
        let mut pin = cluster_assets::cluster_pin(&self.id, &user_data.0)
            .map_err(|why| unusable(&format!("has a userData that {why}")))?;
        self.add_server_authorities(&mut pin)?;
        pin.os_image_stream = self
            .os_image_stream()
            .map_err(|error| self.api.error("read the workers' OS image stream", error))?;
        Ok(pin)
    }

    /// Adds the CAs in the ConfigMap [`SERVER_CA`] to `pin`. Before 4.19, the operator does not copy
    /// them to its Secret, which keeps the installer's CA even after `oc` has replaced that.
    fn add_server_authorities(&self, pin: &mut ClusterPin) -> Result<(), Error> {
        let map = self.config_map(SERVER_CA)?;
        let Some(bundle) = map.and_then(|map| map.data?.remove("ca-bundle.crt")) else {
            return Ok(());
        };
        cluster_assets::add_authorities(pin, bundle.as_bytes()).map_err(|why| {
            let (namespace, name) = SERVER_CA;
            Error::new(
                Kind::Failed,
                format!("the ConfigMap {namespace}/{name} {why}"),
                format!(
                    "check its ca-bundle.crt with `oc get configmap -n {namespace} {name} -o yaml`"
                ),
            )
        })
    }

    fn config_map(&self, (namespace, name): (&str, &str)) -> Result<Option<ConfigMap>, Error> {
        let doing = format!("read the ConfigMap {namespace}/{name}");
        self.api
            .find(Some(namespace), name)
            .map_err(|error| self.api.error(&doing, error))
    }

    /// Returns the OS image stream that the workers' pool names, or else the cluster's default.
    /// Returns `None` for a cluster that has no streams.
    fn os_image_stream(&self) -> Result<Option<String>, ApiError> {
        let pool: Option<MachineConfigPool> = self.api.find(None, "worker")?;
        let mut name = pool.unwrap_or_default().spec.os_image_stream.name;
        if name.is_empty() {
            let streams: Option<OSImageStream> = self.api.find(None, "cluster")?;
            name = streams.unwrap_or_default().status.default_stream;
        }
        Ok((!name.is_empty()).then(|| printable(&name)))
    }

    /// Returns the content of `release.json` for this cluster. Its architecture is empty if the
    /// cluster does not state it, and it has no boot images if the cluster lists none.
    pub fn pin(&self) -> Result<Pin, Error> {
        let mut pin = Pin {
            image: self.release.image.clone(),
            version: self.release.version.clone(),
            architecture: self.release.architecture.clone().unwrap_or_default(),
            cluster: Some(self.cluster_pin()?),
            ..Pin::default()
        };
        let list = self.config_map(BOOT_IMAGES)?;
        if let Some(images) = list.and_then(|list| BootImages::from_config_map(&json!(list))) {
            (pin.stream, pin.streams) = (images.stream, images.streams);
        }
        Ok(pin)
    }

    /// Returns the state of each host in `config`, and of each Node that is no such host.
    pub fn hosts(&self, config: &Config) -> Result<Vec<HostStatus>, Error> {
        let mut nodes = Vec::new();
        self.api
            .for_each(None, "", |node: Node| nodes.push(node.metadata))
            .map_err(|error| self.api.error("list the Nodes", error))?;
        Ok(hosts::compare(config, nodes))
    }

    /// Returns when the API server's certificate expires.
    pub fn served_certificate_expiry(&self) -> Option<Timestamp> {
        self.api.served_certificate_expiry()
    }
}
