//! Builds the configs with which kubeadm starts the nodes of a restored control plane.
//!
//! The cluster's settings are the snapshot's, on the first node as on those that join it. The
//! directory's may name files that the machines do not have yet, or be what broke the cluster.

use serde_json::{Value, json};

/// The kubelet flag whose value a node on AWS fills in by itself.
const PROVIDER_ID: &str = "provider-id";

/// The JoinConfiguration of one control-plane node. It holds a bootstrap token.
pub(super) struct NodeConfig(Value);

impl NodeConfig {
    /// Takes the config for `kubeadm join` that the machine has `booted` with. No update changes that
    /// file, so the settings that can change come from the `current` InitConfiguration of the
    /// directory. Returns `None` if `booted` does not join a control plane.
    pub(super) fn new(booted: &str, current: &str) -> Option<Self> {
        let mut join = document(booted, "JoinConfiguration")?;
        join["controlPlane"].as_object()?;
        let init = document(current, "InitConfiguration")?;
        let own_id = provider_id(&mut join).cloned();
        copy(&init, &mut join, &["nodeRegistration", "patches"]);
        if let (Some(flag), Some(own_id)) = (provider_id(&mut join), own_id) {
            *flag = own_id;
        }
        Some(Self(join))
    }

    /// Returns the config for `kubeadm join`, as YAML.
    pub(super) fn for_join(&self) -> Result<String, yaml::Error> {
        yaml::to_string(&self.0)
    }

    /// Returns the config for the phases of `kubeadm init`, as YAML.
    pub(super) fn for_init(&self, cluster: &Value, kubelet: &Value) -> Result<String, yaml::Error> {
        let mut init = json!({"kind": "InitConfiguration"});
        let shared = ["apiVersion", "nodeRegistration", "patches", "timeouts"];
        copy(&self.0, &mut init, &shared);
        copy(&self.0["controlPlane"], &mut init, &["localAPIEndpoint"]);
        let texts = [&init, cluster, kubelet].into_iter().map(yaml::to_string);
        Ok(texts.collect::<Result<Vec<_>, _>>()?.join("---\n"))
    }
}

fn document(text: &str, kind: &str) -> Option<Value> {
    let mut documents = yaml::documents(text).ok()?.into_iter();
    documents.find(|document| document["kind"] == kind)
}

/// Makes the fields `names` of `to` what they are in `from`, absent or not.
fn copy(from: &Value, to: &mut Value, names: &[&str]) {
    let Some(fields) = to.as_object_mut() else {
        return;
    };
    for &name in names {
        match from.get(name) {
            Some(value) => fields.insert(name.into(), value.clone()),
            None => fields.remove(name),
        };
    }
}

fn provider_id(config: &mut Value) -> Option<&mut Value> {
    let flags = config.pointer_mut("/nodeRegistration/kubeletExtraArgs")?;
    let mut flags = flags.as_array_mut()?.iter_mut();
    flags.find(|flag| flag["name"] == PROVIDER_ID)
}

#[cfg(test)]
mod tests {
    use super::*;

    const WORKER: &str = "apiVersion: v\nkind: JoinConfiguration\ndiscovery: {tlsBootstrapToken: secret}\n\
        nodeRegistration: {kubeletExtraArgs: [{name: v, value: old}, {name: provider-id, value: own}]}\n\
        patches: {directory: /removed}\n";
    const CURRENT: &str = "kind: InitConfiguration\nlocalAPIEndpoint: {bindPort: 1}\n\
        nodeRegistration: {name: a, kubeletExtraArgs: [{name: provider-id, value: placeholder}]}\n\
        ---\nkind: ClusterConfiguration\n";

    #[test]
    fn a_node_keeps_its_address_and_its_id_and_takes_the_current_flags() {
        assert!(NodeConfig::new(WORKER, CURRENT).is_none());
        let booted = format!("{WORKER}controlPlane: {{localAPIEndpoint: {{bindPort: 443}}}}\n");
        let config = NodeConfig::new(&booted, CURRENT).unwrap();
        let registration =
            json!({"name": "a", "kubeletExtraArgs": [{"name": "provider-id", "value": "own"}]});

        let join = json!({
            "apiVersion": "v",
            "kind": "JoinConfiguration",
            "discovery": {"tlsBootstrapToken": "secret"},
            "controlPlane": {"localAPIEndpoint": {"bindPort": 443}},
            "nodeRegistration": registration,
        });
        assert_eq!(
            yaml::documents(&config.for_join().unwrap()).unwrap(),
            [join]
        );

        let init = json!({
            "apiVersion": "v",
            "kind": "InitConfiguration",
            "localAPIEndpoint": {"bindPort": 443},
            "nodeRegistration": registration,
        });
        let (cluster, kubelet) = (json!({"kind": "Cluster"}), json!({"kind": "Kubelet"}));
        let text = config.for_init(&cluster, &kubelet).unwrap();
        assert_eq!(yaml::documents(&text).unwrap(), [init, cluster, kubelet]);
    }
}
