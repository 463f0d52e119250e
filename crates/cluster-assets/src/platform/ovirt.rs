use super::{Cloud, Provider, Registered, on_premises};
use serde_json::{Value, json};

struct Ovirt;
asset_graph::inventory::submit!(Registered(&Ovirt));

impl Provider for Ovirt {
    fn name(&self) -> &'static str {
        "ovirt"
    }

    fn platform_type(&self) -> &'static str {
        "Ovirt"
    }

    fn infrastructure(&self, cloud: &Cloud) -> (Value, Value) {
        (Value::Null, on_premises::status(&cloud.config))
    }

    fn metadata(&self, cloud: &Cloud, _: &str) -> Option<Value> {
        Some(json!({"cluster_id": cloud.text("ovirt_cluster_id"), "remove_template": false}))
    }

    fn bootstrap(&self, _: &Cloud, node: &mut user_data::Node) -> asset_graph::Result<Value> {
        on_premises::take_over_dns(node, "")
    }
}
