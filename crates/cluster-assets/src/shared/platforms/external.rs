//! The `external` platform, for which the user supplies any cloud controller manager.

use super::{
    cloud::Cloud,
    interface::{
        ControllerManager, EC2_USER_DATA_LIMIT, Info, Infrastructure, OpenShift, Platform,
    },
};
use asset_graph::Result;
use serde_json::json;

choices! {
    /// The only value of the config's `cloudControllerManager`. `External` means that the user will
    /// deploy a cloud controller manager.
    enum Manager { External }
}

sections! {
    /// The config's `platform.external`.
    struct External {
        /// The infrastructure provider's name, as free text. A few known names, such as `aws`, also
        /// set the size limit for a machine's user-data.
        platform_name: Option<String>,
        cloud_controller_manager: Option<Manager>,
    }
}
platform!(External = "external");

impl Platform for External {
    fn info(&self) -> Info {
        Info {
            has_machine_api: false,
            user_data_limit: match self
                .platform_name
                .as_deref()
                .map(str::to_lowercase)
                .as_deref()
            {
                Some("aws") => Some(EC2_USER_DATA_LIMIT),
                Some("hcloud" | "hetzner") => Some(32 * 1024),
                Some("digitalocean") => Some(64 * 1024),
                _ => None,
            },
            ..Info::named("External")
        }
    }

    fn openshift(&self) -> &dyn OpenShift {
        self
    }

    fn controller_manager(&self) -> Option<&dyn ControllerManager> {
        self.cloud_controller_manager.is_some().then_some(self)
    }
}

impl OpenShift for External {
    fn infrastructure(&self, _: &Cloud) -> Result<Infrastructure> {
        let state = match self.cloud_controller_manager {
            Some(Manager::External) => "External",
            None => "None",
        };
        Ok(Infrastructure {
            spec: json!({"platformName": self.platform_name}),
            status: json!({"cloudControllerManager": {"state": state}}),
        })
    }
}

impl ControllerManager for External {}
