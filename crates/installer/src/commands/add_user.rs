//! `cloud-init add-user`: prints user-data with one more account.

use crate::{failure::Result, terminal};
use diagnostic::Diagnostic;
use install_config::Lint;
use programs::butane;
use std::{fmt::Display, io, path::Path};
use user_data::{
    Account, accounts,
    cloud_init::{self, Notice},
};

/// Prints cloud-init user-data with the account `name` added, whose public key is in the file
/// `ssh_key`. The user-data is read from `input`, or from standard input if that is `None` or `-`.
pub(super) fn run(name: &str, ssh_key: &Path, input: Option<&Path>) -> Result {
    let key = yaml::read_file(ssh_key).map_err(|error| unusable(ssh_key, error))?;
    let key = yaml::decode(&key).map_err(|error| error.in_file(ssh_key.display()))?;
    let account = Account::new(name, &key).map_err(|error| Diagnostic::error(error, ""))?;
    if accounts::is_system_account_with_cloud_init(name) {
        let problem = format!("{name} is a system account on common images, and cannot log in");
        return Err(Diagnostic::error(problem, "choose another --name").into());
    }

    let (place, read) = match input.filter(|path| *path != Path::new("-")) {
        Some(path) => (path, yaml::read_file(path)),
        None => ("standard input".as_ref(), yaml::read_limited(io::stdin())),
    };
    let user_data = read.map_err(|error| unusable(place, error))?;
    let added =
        cloud_init::add_user(&user_data, &account).map_err(|error| unusable(place, error))?;
    if let Some(notice) = added.notice {
        let warning = match notice {
            Notice::NotAdded(reason) if butane::is_config(&user_data) => {
                let fix = "this file is a Butane config. In install-config.yaml, set node.userData to the file, and node.managementUser to the user";
                Lint::UserNotAdded.warning(reason, fix)
            }
            Notice::NotAdded(reason) => {
                Lint::UserNotAdded.warning(reason, "check the `users` list in the output")
            }
            Notice::Mistake(error) => Lint::InvalidUserData.warning(error, ""),
        };
        terminal::report(&warning.in_file(place.display()));
    }
    terminal::print(added.user_data)
}

/// Returns the error for an input file that cannot be read or parsed.
fn unusable(place: &Path, error: impl Display) -> Diagnostic {
    Diagnostic::error(error, "").in_file(place.display())
}
