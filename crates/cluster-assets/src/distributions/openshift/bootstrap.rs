//! `bootstrap.ign`: the Ignition config of the temporary machine that starts the control plane.

use super::{
    bootstrap_file::BootstrapFile, bootstrap_mirrors, cluster_version,
    kubeconfigs::BootstrapKubeconfigs, proxy, role_edits::RoleEdits, tls::Tls, var_partition,
};
use crate::{
    foundation::{
        declare::{node_file, node_files, promised},
        groups::{BOOT_FILES, HAS_CERTIFICATES},
        identity::KeyAsset,
        inputs::{InstallConfig, OverridesInput},
        json::overlay,
        overrides::Overrides,
        plan::Plan,
        targets::Target,
    },
    shared::{
        manifests::{edited::read_fields, shipped::ShippedManifests, split::Manifest},
        nodes::addresses::is_ipv6_first,
        platforms::{assets::CloudAsset, cloud::Cloud, registry::platform},
    },
};
use asset_graph::{Error, Files, Result, register};
use install_config::Config;
use pki::Key;
use serde::Deserialize;
use serde_json::{Value, json};
use user_data::{Node, ignition, quote};

const PATH: &str = "bootstrap.ign";
/// The folder on the bootstrap host that holds the manifests, certificates and kubeconfigs.
const ASSET_DIR: &str = "/opt/openshift";

asset!(
    /// Generates the files, units and SSH keys of the bootstrap host. Both `bootstrap.ign` and the
    /// Ignition config of a single-node cluster are built from this output.
    BootstrapNode = "bootstrap-node", build_node(
        cloud: CloudAsset,
        overrides: OverridesInput,
        manifests: ShippedManifests,
        role_edits: RoleEdits,
        tls: Tls,
        kubeconfigs: BootstrapKubeconfigs,
        ssh_key: KeyAsset = |_| KeyAsset::for_ssh("bootstrap"),
    ) -> Node
);

asset!(
    /// Generates `bootstrap.ign`, the Ignition config of the temporary bootstrap host.
    Bootstrap = "bootstrap-ignition", render(config: InstallConfig, node: BootstrapNode) -> Files
);
register!(BOOT_FILES, |plan: Plan| is_wanted(plan)
    .then_some(Bootstrap));

/// Returns whether this run writes `bootstrap.ign`. An installed cluster has no use for it.
pub(super) fn is_wanted(plan: &Plan) -> bool {
    plan.is_openshift() && !plan.config.is_installed() && plan.targets.contains(Target::UserData)
}

fn render(config: &Config, node: &Node) -> Result<Files> {
    let mut node = node.clone();
    let storage = var_partition::add_if_needed(config, &mut node)?;
    ignition_file(PATH, &node, json!({"storage": storage}))
}

/// Returns the Ignition config for `node` as one file at `path`, marked as secret. `extra_fields`
/// is JSON to merge into that config.
pub(super) fn ignition_file(path: &str, node: &Node, extra_fields: Value) -> Result<Files> {
    let ignition = node
        .check()
        .and_then(|()| ignition::render(node))
        .map_err(Error::failed)?;
    Ok(Files::new()
        .with_secret(path, overlay(ignition, extra_fields).to_string())
        .with_label(path, HAS_CERTIFICATES))
}

fn build_node(
    cloud: &Cloud,
    overrides: &Overrides,
    manifests: &[Manifest],
    role_edits: &[BootstrapFile],
    tls: &[BootstrapFile],
    kubeconfigs: &[BootstrapFile],
    ssh_key: &Key,
) -> Result<Node> {
    let config = &cloud.config;
    let mut node = Node::default();
    node.ssh_keys = config.ssh_keys();
    node.ssh_keys.push(
        ssh_key
            .authorized_key("installer-bootstrap")
            .map_err(Error::failed)?,
    );
    add_services(&mut node, config)?;
    add_settings(&mut node, config, manifests, overrides)?;
    add_manifests(&mut node, manifests, overrides)?;
    for file in [role_edits, tls, kubeconfigs].into_iter().flatten() {
        node.file(
            format!("{ASSET_DIR}/{}", file.path),
            file.mode,
            file.text.as_str(),
        );
    }
    let platform = platform(config)?;
    platform.openshift().bootstrap(cloud, &mut node)?;
    Ok(node)
}

/// Adds the scripts and systemd units that run the bootstrap.
fn add_services(node: &mut Node, config: &Config) -> Result<()> {
    for (name, text) in node_files("bootstrap/bin")? {
        node.file(format!("/usr/local/bin/{name}"), 0o555, text);
    }
    for (name, text) in node_files("bootstrap/units")? {
        node.unit(name, text);
    }
    node.file(
        "/etc/systemd/system-generators/node-image-generator",
        0o555,
        node_file("bootstrap/node-image-generator.sh")?,
    );
    if !config.is_okd() {
        node.enable("systemd-journal-gatewayd.socket");
    }
    node.drop_in(
        "systemd-journal-gatewayd.service",
        "certificates.conf",
        node_file("bootstrap/journal-gateway.conf")?,
    );
    node.append("/etc/motd", 0o644, node_file("bootstrap/motd")?);
    Ok(())
}

/// Adds the bootstrap host's configuration files to `node`: the variables for its scripts, the pull
/// secret, the registry mirrors, the additional CAs and the FIPS setting.
fn add_settings(
    node: &mut Node,
    config: &Config,
    manifests: &[Manifest],
    overrides: &Overrides,
) -> Result<()> {
    let release = promised(config.release.as_ref(), "OpenShift has a release")?;
    let variables = [
        ("RELEASE_IMAGE", overrides.release_image(Some(config))),
        ("RELEASE_MINOR", release.minor()),
        (
            "OS_STREAM",
            config.os_stream().map_or("", |stream| stream.name()).into(),
        ),
        ("CLUSTER_DOMAIN", config.cluster_domain()),
        (
            "CLUSTER_PROFILE",
            overrides.cluster_profile().unwrap_or("").into(),
        ),
        (
            "NODE_IP",
            overrides.bootstrap_node_ip().unwrap_or("").into(),
        ),
        ("IPV6_FIRST", is_ipv6_first(config).to_string()),
        ("PLATFORM", config.platform.name.to_string()),
    ];
    node.file(
        "/etc/installer/bootstrap.env",
        0o644,
        quote::shell_variables(variables),
    );
    node.file(
        "/root/.docker/config.json",
        0o600,
        promised(config.pull_secret.as_deref(), "OpenShift has a pull secret")?,
    );
    let image = overrides.release_image(Some(config));
    bootstrap_mirrors::add(node, config, manifests, &image)?;
    node.file(
        "/etc/pki/ca-trust/source/anchors/ca.crt",
        0o600,
        config.additional_trust_bundle.as_deref().unwrap_or(""),
    );
    let spec = json!({
        "config": {"ignition": {"version": "3.1.0"}},
        "kernelArguments": [],
        "fips": config.fips,
    });
    node.file(
        "/etc/ignition-machine-config-encapsulated.json",
        0o600,
        json!({"metadata": {"name": "bootstrap-fips"}, "spec": spec}).to_string(),
    );
    Ok(())
}

/// Adds every manifest, with the user's edits, to the bootstrap host's `/opt/openshift`. The
/// ClusterVersion gets the `spec.overrides` that the bootstrap needs, and the Proxy manifest also
/// sets the host's own proxy variables.
fn add_manifests(node: &mut Node, manifests: &[Manifest], overrides: &Overrides) -> Result<()> {
    for manifest in manifests {
        let mut text = manifest.text.clone();
        if manifest.path == cluster_version::PATH {
            let version = cluster_version::for_bootstrap(manifest, manifests, overrides)?;
            text = version.text;
            node.file(
                format!("{ASSET_DIR}/original_cvo_overrides.patch"),
                0o644,
                version.restoring_patch,
            );
        } else if manifest.path == proxy::PATH {
            add_proxy(node, &text)?;
        }
        node.file(
            format!("{ASSET_DIR}/{}", manifest.path),
            if manifest.is_secret { 0o600 } else { 0o644 },
            text,
        );
    }
    Ok(())
}

/// Sets the bootstrap host's proxy variables, for systemd and for login shells. `manifest` is the
/// YAML of the Proxy object. Its `status` is used, since that has the complete no-proxy list.
fn add_proxy(node: &mut Node, manifest: &str) -> Result<()> {
    #[derive(Deserialize)]
    struct EditedProxy {
        status: Option<ProxyStatus>,
    }
    #[derive(Default, Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct ProxyStatus {
        http_proxy: Option<String>,
        https_proxy: Option<String>,
        no_proxy: Option<String>,
    }
    let status =
        read_fields::<EditedProxy>(proxy::PATH, manifest, "a status whose fields are strings")?
            .status
            .unwrap_or_default();
    let variables = [
        ("HTTP_PROXY", status.http_proxy),
        ("HTTPS_PROXY", status.https_proxy),
        ("NO_PROXY", status.no_proxy),
    ];
    let (mut manager, mut profile) = (String::from("[Manager]\n"), String::new());
    for (name, value) in variables {
        let Some(value) = value.filter(|value| !value.is_empty()) else {
            continue;
        };
        manager += &format!(
            "DefaultEnvironment={}\n",
            quote::systemd(&format!("{name}={value}"))
        );
        profile += &format!("export {name}={}\n", quote::shell(&value));
    }
    node.file(
        "/etc/systemd/system.conf.d/10-default-env.conf",
        0o600,
        manager,
    );
    node.file("/etc/profile.d/proxy.sh", 0o600, profile);
    Ok(())
}
