//! A copy of each user-data file in base64, which is the form that the EC2 API takes.

use crate::{
    foundation::{
        groups::{BOOT_FILES, USER_DATA},
        plan::Plan,
    },
    shared::platforms::interface::EC2_USER_DATA_LIMIT,
};
use asset_graph::{Diagnostic, Files, Group, Result, register};
use base64::{Engine, prelude::BASE64_STANDARD};
use install_config::Distribution;

asset!(
    /// Generates `FILE.b64`, a base64 copy of each user-data file including the user's edits. Fails
    /// if a file exceeds EC2's size limit for user-data.
    Encoded = "ec2-user-data", encode(
        boot_files: Group<Files> = |_| Group::named(BOOT_FILES),
    ) -> Files
);
register!(USER_DATA, |plan: Plan| plan
    .is(Distribution::Eks)
    .then_some(Encoded));

fn encode(boot_files: Vec<&Files>) -> Result<Files> {
    let mut encoded = Files::new();
    for files in boot_files {
        for (path, bytes) in files.iter() {
            if bytes.len() > EC2_USER_DATA_LIMIT {
                let problem = format!(
                    "is {} bytes, over EC2's limit of {EC2_USER_DATA_LIMIT}",
                    bytes.len()
                );
                let fix = "shorten its commands or user-data, or have it download them";
                return Err(Diagnostic::error(problem, fix).in_file(path).into());
            }
            encoded = encoded.with_secret_if(
                files.is_secret(path),
                format!("{path}.b64"),
                BASE64_STANDARD.encode(bytes),
            );
        }
    }
    Ok(encoded)
}
