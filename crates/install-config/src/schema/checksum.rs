//! The checksum in the schema's `$comment`, which shows whether the user has edited a copy.

use serde_json::Value;
use sha2::{Digest, Sha256};

const KEY: &str = "$comment";

/// The checksums of the released schemas that have no `$comment`.
const RELEASED: [&str; 2] = [
    "sha256:2796d374731731b30731d9d5e7630f2039c92449f85113e6b302182f6502dfb5",
    "sha256:cfe2addf05c529cfd559582513f41102d72f5ae04b9d288df0d56a25d61d4375",
];

/// Stores the checksum of `schema` in its `$comment`.
pub(super) fn add_to(schema: &mut Value) {
    schema[KEY] = checksum(schema).into();
}

/// Returns whether `schema` is what [`json_schema`](crate::json_schema) returns in this or another
/// version of the program. Whitespace and the order of keys do not count as edits.
pub fn is_unedited_schema(schema: &Value) -> bool {
    let mut content = schema.clone();
    let stated = content.as_object_mut().and_then(|keys| keys.remove(KEY));
    let actual = checksum(&content);
    match stated {
        Some(stated) => stated == actual,
        None => RELEASED.contains(&actual.as_str()),
    }
}

/// Returns the SHA-256 of `schema` as compact JSON with sorted keys.
fn checksum(schema: &Value) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(schema.to_string())))
}
