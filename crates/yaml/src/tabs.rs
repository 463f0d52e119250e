//! Finds the tabs that this crate's YAML 1.2 parser accepts, but on which the program that reads
//! the file later would fail.

use crate::error::Error;
use serde::{Deserialize, de::IgnoredAny};
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle};

/// Fails at the first tab that cloud-init cannot parse in `text`, which must be valid YAML.
/// cloud-init uses PyYAML, which accepts a tab only in a quoted scalar, a block scalar or a comment.
pub fn check_tabs_for_cloud_init(text: &str) -> Result<(), Error> {
    if !text.contains('\t') {
        return Ok(());
    }
    let events = Parser::new_from_str(text).map_while(Result::ok);
    let scalars = events.filter_map(|(event, span)| match event {
        Event::Scalar { style, .. } if !matches!(style, ScalarStyle::Plain { .. }) => {
            span.byte_range()
        }
        _ => None,
    });
    let mut offset = 0;
    for scalar in scalars.chain(std::iter::once(text.len()..text.len())) {
        let between = text.get(offset..scalar.start).unwrap_or_default();
        for line in between.split_inclusive('\n') {
            let code = line.split(" #").next().unwrap_or_default();
            if code.contains('\t') && !code.starts_with('#') {
                let problem = "cloud-init cannot parse the tab on this line, and would ignore the \
                    whole cloud-config";
                return Err(tab_error(text, offset, problem));
            }
            offset += line.len();
        }
        offset = scalar.end;
    }
    Ok(())
}

/// Fails at the first tab that kubectl and kubeadm cannot parse in `document`, which must be valid
/// YAML. Their parser and serde_yaml are both ports of libyaml, and so accept the same tabs.
pub fn check_tabs_for_kubernetes(document: &str) -> Result<(), Error> {
    if !document.contains('\t') || serde_json::from_str::<IgnoredAny>(document).is_ok() {
        return Ok(());
    }
    let error = serde_yaml::Deserializer::from_str(document)
        .find_map(|document| IgnoredAny::deserialize(document).err());
    match error.and_then(|error| Some(error.location()?.index())) {
        Some(offset) if document.as_bytes().get(offset) == Some(&b'\t') => {
            let problem = "Kubernetes cannot parse the tab on this line";
            Err(tab_error(document, offset, problem))
        }
        _ => Ok(()),
    }
}

/// Returns the error for a tab on the line of `text` that contains the byte `offset`.
fn tab_error(text: &str, offset: usize, problem: &str) -> Error {
    let line = text[..offset].matches('\n').count() + 1;
    Error::with_fix(line, problem, "remove the tab, or replace it with spaces")
}
