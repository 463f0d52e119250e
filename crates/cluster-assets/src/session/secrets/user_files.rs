//! Tells which of the files inside user-data the user has supplied, and which of those are secret.

use install_config::Config;
use std::collections::BTreeSet;
use user_data::unpack::Unpacked;

/// The content that the config's `node.files` and `node.userData` put into user-data. All pools and
/// hosts are taken together, so a path that is confidential on one machine is hidden for all.
#[derive(Default)]
pub(in crate::session) struct UserFiles {
    /// The paths of all the user's files.
    paths: BTreeSet<String>,
    /// The paths of the files that come from an environment variable or an encrypted file.
    confidential_paths: BTreeSet<String>,
    /// The top-level fields of the `node.userData` that comes from such a source.
    confidential_fields: BTreeSet<String>,
}

impl UserFiles {
    /// Lists the user's files. `has_confidential_user_data` says whether some `node.userData` comes
    /// from an environment variable or an encrypted file.
    pub(in crate::session) fn of(config: &Config, has_confidential_user_data: bool) -> Self {
        let mut found = Self::default();
        let mut documents = BTreeSet::new();
        for pool in config.pools() {
            let of_hosts = pool.hosts.iter().filter_map(|host| host.node.as_deref());
            for node in of_hosts.chain([&pool.node]) {
                for file in &node.files {
                    found.add(file.path.clone(), file.is_confidential);
                }
                documents.extend(node.user_data.as_deref());
            }
        }
        for document in documents.into_iter().filter_map(Unpacked::of) {
            for path in document.files.into_keys() {
                found.add(path, has_confidential_user_data);
            }
            if has_confidential_user_data {
                let names = document.fields.into_iter().map(|(name, _)| name);
                found.confidential_fields.extend(names);
            }
        }
        found
    }

    fn add(&mut self, path: String, is_confidential: bool) {
        if is_confidential {
            self.confidential_paths.insert(path.clone());
        }
        self.paths.insert(path);
    }

    pub(super) fn contains(&self, path: &str) -> bool {
        self.paths.contains(path)
    }

    pub(in crate::session) fn is_confidential(&self, path: &str) -> bool {
        self.confidential_paths.contains(path)
    }

    /// Whether `place`, such as `users[a].shell`, is below a field of confidential user-data.
    pub(super) fn is_confidential_field(&self, place: &str) -> bool {
        let name = place.split(['.', '[']).next().unwrap_or_default();
        self.confidential_fields.contains(name)
    }
}
