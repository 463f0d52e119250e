//! [`Role`]: the `role` of a described machine.

use crate::draft::Draft;

/// The job that a description gives a machine.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Master,
    Arbiter,
    Worker,
}

impl Role {
    /// Reads the role at `path`. Returns `None` if there is none, and after recording an error.
    pub(super) fn read(draft: &mut Draft, path: &str) -> Option<Self> {
        let role = match draft.text(path).as_str() {
            "" => return None,
            "master" => Self::Master,
            "arbiter" => Self::Arbiter,
            "worker" => Self::Worker,
            _ => {
                draft.error(path, "is not a role", "write master, arbiter or worker");
                return None;
            }
        };
        if role == Self::Arbiter && !draft.has("arbiter") {
            let fix = "add an arbiter pool to install-config.yaml, or change the role";
            draft.error(path, "names a pool that the cluster does not have", fix);
        }
        Some(role)
    }

    /// Returns the config path of the role's pool, or `None` if the config lacks that.
    pub(super) fn pool(self, draft: &Draft) -> Option<String> {
        match self {
            Self::Master => Some("controlPlane".into()),
            Self::Arbiter => draft.has("arbiter").then(|| "arbiter".into()),
            Self::Worker => (draft.items("compute").into_iter())
                .find(|pool| draft.text(&format!("{pool}.name")) == "worker"),
        }
    }
}
