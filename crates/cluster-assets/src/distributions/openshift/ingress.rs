//! The settings of the cluster's routers.

use crate::{
    foundation::inputs::InstallConfig,
    shared::{
        manifests::generated::ManifestFile,
        nodes::pools::control_plane_replicas,
        objects::{cluster_config, object},
        platforms::registry::platform,
    },
};
use asset_graph::Result;
use install_config::{Config, PlatformName};
use serde_json::{Value, json};

manifest!(
    /// Generates OpenShift's Ingress config object. Also generates the default IngressController if
    /// its load balancer must be internal or needs parameters for the platform.
    Ingress = "ingress", render(config: InstallConfig)
);

fn render(config: &Config) -> Result<Vec<ManifestFile>> {
    let platform = platform(config)?;
    // Without a load balancer, the routers must stay on the one node that DNS names, even when
    // workers are added.
    let is_single_node = config.is_on(PlatformName::None) && control_plane_replicas(config) == 1;
    let placement = if is_single_node {
        "ControlPlane"
    } else {
        "Workers"
    };
    let spec = json!({
        "domain": format!("apps.{}", config.cluster_domain()),
        "loadBalancer": {"platform": platform.openshift().ingress()},
    });
    let ingress = cluster_config("Ingress", spec, json!({"defaultPlacement": placement}));
    let mut files =
        vec![ManifestFile::new("manifests/cluster-ingress-02-config.yml", ingress).required()];

    // The operator's default is a public load balancer with no parameters.
    let is_public = config.has_public_ingress();
    let parameters = platform.openshift().ingress_parameters();
    if !is_public || parameters.is_some() {
        files.push(default_controller(is_public, parameters));
    }
    Ok(files)
}

/// Returns the default IngressController, with its load balancer's scope and the platform's
/// parameters.
fn default_controller(is_public: bool, parameters: Option<Value>) -> ManifestFile {
    let scope = if is_public { "External" } else { "Internal" };
    let balancer = json!({"scope": scope, "providerParameters": parameters});
    let body = json!({
        "spec": {
            "clientTLS": {"clientCA": {"name": ""}, "clientCertificatePolicy": ""},
            "endpointPublishingStrategy": {"type": "LoadBalancerService", "loadBalancer": balancer},
            "httpCompression": {},
            "httpErrorCodePages": {"name": ""},
            "tuningOptions": {"reloadInterval": "0s"},
        },
        "status": {"availableReplicas": 0, "domain": "", "selector": ""},
    });
    let name = "openshift-ingress-operator/default";
    let controller = object("operator.openshift.io/v1", "IngressController", name, body);
    ManifestFile::new(
        "manifests/cluster-ingress-default-ingresscontroller.yaml",
        controller,
    )
}
