//! The command-line tests. Each runs the `installer` binary in a temporary directory, as a user
//! would. There is one module for each feature, and `support` has the helpers.

mod cache;
mod checks;
mod ci;
mod cloud_init;
mod commands;
mod defaults;
mod edits;
mod etcd;
mod first_boot;
mod fleet;
mod gather;
mod git;
mod identity;
mod import;
mod input;
mod installed;
mod interruptions;
mod kubeconfigs;
mod lints;
mod lock;
mod machine_api;
mod machines;
mod mirrors;
mod nodes;
mod older_releases;
mod patches;
mod pki_folder;
mod platforms;
mod record;
mod release;
mod rules;
mod secrets_file;
mod status;
mod support;
mod unsupported;
