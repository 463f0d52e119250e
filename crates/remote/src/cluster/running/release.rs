//! Works out from a ClusterVersion which release an OpenShift cluster runs.

use crate::cluster::{
    objects::{ClusterVersionStatus, shown},
    printable,
};

const MULTI: &str = "multi";

/// The release of a running OpenShift cluster.
#[derive(Debug, PartialEq)]
pub struct RunningRelease {
    /// The version of the last update that has completed, or else of the installation.
    pub version: String,
    /// The release image of that version.
    pub image: String,
    /// The image's architecture, such as `amd64` or `multi`, or `None` if the cluster does not state
    /// it.
    pub architecture: Option<String>,
    /// The version of an update that has begun since then.
    pub updating_to: Option<String>,
}

impl RunningRelease {
    /// Returns the release in a ClusterVersion's status, or `None` if none has been completed.
    pub(super) fn of(status: &ClusterVersionStatus) -> Option<Self> {
        // The newest entry is the first.
        let history = status.history.as_deref().unwrap_or_default();
        let completed = history.iter().find(|entry| entry.state == "Completed")?;
        let update = history.first().filter(|entry| entry.state != "Completed");
        // The stated architecture is the update's. Only an update to another image of the same
        // version changes it, from one architecture to `multi`.
        let is_changing_architecture = update.is_some_and(|update| {
            update.version == completed.version && update.image != completed.image
        });
        Some(Self {
            version: printable(&completed.version),
            image: printable(&completed.image),
            architecture: stated_architecture(status).filter(|_| !is_changing_architecture),
            updating_to: update.map(|update| printable(&update.version)),
        })
    }
}

/// Returns the architecture of the release that the cluster version operator has loaded. The field
/// for it says only `Multi`, and not in every release. The condition `ReleaseAccepted` names any.
fn stated_architecture(status: &ClusterVersionStatus) -> Option<String> {
    if status.desired.architecture.eq_ignore_ascii_case(MULTI) {
        return Some(MULTI.into());
    }
    let message = shown(&status.conditions.get("ReleaseAccepted")?.message);
    let (_, rest) = message.split_once(" architecture=\"")?;
    let (name, _) = rest.split_once('"')?;
    (!name.is_empty()).then(|| printable(name).to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    fn release(history: &[[&str; 3]], desired: &str, loaded: &str) -> Option<RunningRelease> {
        let entry = |[state, version, image]: &[&str; 3]| json!({"state": state, "version": version, "image": image});
        let status = json!({
            "history": Value::from_iter(history.iter().map(entry)),
            "desired": {"architecture": desired},
            "conditions": [{"type": "ReleaseAccepted", "message": loaded}],
        });
        RunningRelease::of(&serde_json::from_value(status).unwrap())
    }

    const INSTALLED: [&str; 3] = ["Completed", "4.20.8", "a"];

    #[test]
    fn the_release_is_the_last_that_has_completed() {
        let upgraded = ["Completed", "4.21.2", "b"];
        let begun = ["Partial", "4.21.9", "c"];
        let cases: [(&[_], _); 5] = [
            (&[], None),
            (&[begun], None),
            (&[upgraded, INSTALLED], Some(("4.21.2", None))),
            (&[upgraded, begun, INSTALLED], Some(("4.21.2", None))),
            (&[begun, INSTALLED], Some(("4.20.8", Some("4.21.9")))),
        ];
        for (history, expected) in cases {
            let found = release(history, "", "");
            let found = found.as_ref();
            let found = found.map(|found| (&*found.version, found.updating_to.as_deref()));
            assert_eq!(found, expected, "{history:?}");
        }
    }

    #[test]
    fn the_architecture_is_that_of_the_completed_release() {
        let loaded =
            |name| format!(r#"Payload loaded version="4" image="a" architecture="{name}""#);
        let to_multi = ["Partial", "4.20.8", "b"];
        let cases: [(&[_], _, _, _); 5] = [
            (&[INSTALLED], "", loaded("arm64"), Some("arm64")),
            (&[INSTALLED], "", loaded("Multi"), Some("multi")),
            (&[INSTALLED], "Multi", String::new(), Some("multi")),
            (&[INSTALLED], "", "Retrieving payload failed".into(), None),
            (&[to_multi, INSTALLED], "Multi", loaded("Multi"), None),
        ];
        for (history, desired, message, expected) in cases {
            let found = release(history, desired, &message).unwrap().architecture;
            assert_eq!(found.as_deref(), expected, "{message}");
        }
    }
}
