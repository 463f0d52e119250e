//! `explain`: describes a field of the config or a warning.

use crate::{failure::Result, terminal};
use diagnostic::Diagnostic;
use install_config::{Field, Lint, nearest};

/// Prints the description of the warning or the field that `path` names. An empty path names the
/// whole config.
pub(super) fn run(path: &str) -> Result {
    if let Some(lint) = Lint::find(path) {
        let why = lint.explanation();
        let mut text = format!("{path} <warning>\n  {why}\n");
        // `cloud-init add-user` reads no config.
        if lint != Lint::UserNotAdded {
            text += &format!("\nTo silence it, add to the config: allow: [{path}]\n");
        }
        return terminal::print(text);
    }
    // openshift-install's `explain` takes paths with this prefix.
    let path = path.strip_prefix("installconfig").unwrap_or(path);
    let field = Field::find(path).map_err(|(parent, key)| unknown(parent, key))?;
    let name = if field.path.is_empty() {
        "install-config.yaml"
    } else {
        path.trim_start_matches('.')
    };
    let mut text = format!("{name} <{}>\n  {}\n", type_name(field), describe(field));
    if !field.children().is_empty() {
        text += "\nFields:\n";
        text.extend(field.children().iter().map(|child| {
            format!(
                "  {} <{}>\n      {}\n",
                child.name(),
                type_name(child),
                describe(child)
            )
        }));
    }
    terminal::print(text)
}

/// Returns the error for a key that `parent` does not have, with the nearest name as a suggestion.
fn unknown(parent: &Field, key: &str) -> Diagnostic {
    let mut names: Vec<&str> = parent.children().iter().map(Field::name).collect();
    let mut fix = if names.is_empty() {
        "it has no fields".into()
    } else {
        format!("its fields: {}", names.join(", "))
    };
    let mut problem = format!("{} has no field {key}", parent.path);
    if parent.path.is_empty() {
        problem = format!("{key} is neither a field of the config nor a warning");
        names.extend(Lint::ALL.iter().map(|lint| lint.name()));
    }
    if let Some(guess) = nearest(key, names) {
        fix = format!("did you mean {guess}? Otherwise see {fix}");
    }
    Diagnostic::error(problem, fix)
}

/// Returns a field's type in the words that users see, such as `list of IP address`.
pub(super) fn type_name(field: &Field) -> String {
    match field.type_name {
        _ if field.same_as().is_some() && field.is_list() => "list of object".into(),
        _ if field.same_as().is_some() => "object".into(),
        "json" | "bytes" => "string".into(),
        name => name
            .replace("cidr", "CIDR")
            .replace("ip", "IP address")
            .replace("of address", "of address/prefix"),
    }
}

/// Returns a config field's help text, with its allowed values and the distributions to which it is
/// limited, if any.
pub(super) fn describe(field: &Field) -> String {
    let sentences = [
        field.is_deprecated().then(|| "Deprecated.".into()),
        Some(field.help.to_owned()),
        (!field.allowed.is_empty()).then(|| format!("One of: {}.", field.allowed.join(", "))),
        (!field.only_on.is_empty()).then(|| format!("Only on {}.", field.only_on.join(", "))),
        field
            .same_as()
            .map(|other| format!("It has the fields of {other}.")),
    ];
    sentences
        .into_iter()
        .flatten()
        .collect::<Vec<String>>()
        .join(" ")
}
