//! `explain`: describes a field of the config, a warning or an error.

pub(super) mod errors;

use crate::{failure::Result, suggested_commands, terminal};
use diagnostic::Diagnostic;
use install_config::{Field, Lint, nearest};
use std::collections::BTreeSet;

/// Prints the description of the field, warning or error `name`. An empty name stands for the whole
/// config. With `recursive`, a field's nested fields are listed at every depth.
pub(super) fn run(name: &str, recursive: bool) -> Result {
    // openshift-install's `explain` takes paths with this prefix.
    let name = name.strip_prefix("installconfig").unwrap_or(name);
    let name = name.trim_start_matches('.');
    let (parent, key) = match Field::find(name) {
        Ok(field) => return terminal::print(field_text(name, field, recursive)),
        Err(unknown) => unknown,
    };
    let nested = nested_fields(name);
    let text = match (problem_text(name), nested.as_slice()) {
        (Some(text), []) => text,
        (Some(text), _) => format!("{text}\n{}", matches_text(&nested)),
        (None, []) => return Err(unknown(parent, key).into()),
        (None, [(path, field)]) => field_text(path, field, recursive),
        (None, _) => matches_text(&nested),
    };
    terminal::print(text)
}

/// Returns the names that a shell offers for `explain`: warnings, errors, and the fields of the
/// first two levels.
pub(super) fn common_names() -> impl Iterator<Item = String> {
    let paths = all_fields(Field::root(), "")
        .into_iter()
        .map(|(path, _)| path);
    let paths = paths.filter(|path| path.matches('.').count() < 2);
    paths.chain(problem_names().map(String::from))
}

/// Returns the name of every warning and error.
fn problem_names() -> impl Iterator<Item = &'static str> {
    let lints = Lint::ALL.iter().map(|lint| lint.name());
    lints.chain(errors::ALL.iter().map(|(name, _)| *name))
}

/// Returns the description of the warning or error `name`, if there is one.
fn problem_text(name: &str) -> Option<String> {
    let Some(lint) = Lint::find(name) else {
        let (_, meaning) = errors::ALL.iter().find(|(known, _)| *known == name)?;
        let meaning = suggested_commands::complete(meaning);
        return Some(format!(
            "{name} <error>\n  {meaning}\n\n`allow` does not apply to this error.\n"
        ));
    };
    let mut text = format!("{name} <warning>\n  {}\n", lint.explanation());
    // `cloud-init add-user` reads no config.
    if lint != Lint::UserNotAdded {
        text += &format!("\nTo ignore it, add this to the config: allow: [{name}]\n");
    }
    Some(text)
}

/// Returns the description of the field at `path`, and of its fields.
fn field_text(path: &str, field: &Field, recursive: bool) -> String {
    let title = if field.path.is_empty() {
        "install-config.yaml"
    } else {
        path
    };
    let mut text = format!("{title} <{}>\n  {}\n", type_name(field), describe(field));
    if field.children().is_empty() {
        return text;
    }
    text += "\nFields:\n";
    if recursive {
        return text + &tree(field, 1);
    }
    text.extend(
        field
            .children()
            .iter()
            .map(|child| entry(child.name(), child)),
    );
    text
}

/// Returns a field's entry in a list: its name, type and description.
fn entry(name: &str, field: &Field) -> String {
    format!(
        "  {name} <{}>\n      {}\n",
        type_name(field),
        describe(field)
    )
}

/// Returns the names and types of all fields below `parent`, indented by their depth.
fn tree(parent: &Field, depth: usize) -> String {
    let lines = parent.children().iter().map(|field| {
        let line = format!(
            "{}{} <{}>",
            "  ".repeat(depth),
            field.name(),
            type_name(field)
        );
        match field.same_as() {
            Some(other) => format!("{line} (same fields as {other})\n"),
            None => format!("{line}\n{}", tree(field, depth + 1)),
        }
    });
    lines.collect()
}

/// Returns the list of the fields that match a name. Each description is printed once, and
/// is followed by the paths of all fields that have that description.
fn matches_text(matches: &[(String, &Field)]) -> String {
    let heading = |field: &Field| {
        format!(
            "{} <{}>\n  {}\n",
            field.name(),
            type_name(field),
            describe(field)
        )
    };
    let mut text = String::new();
    let mut described = BTreeSet::new();
    for (_, field) in matches {
        if !described.insert(heading(field)) {
            continue;
        }
        text += &format!("{}\nPaths:\n", heading(field));
        let same = matches
            .iter()
            .filter(|(_, other)| heading(other) == heading(field));
        text.extend(same.map(|(path, _)| format!("  {path}\n")));
        text += "\n";
    }
    text + &suggested_commands::complete(
        "For the details of a field, run `installer explain PATH`.\n",
    )
}

/// Returns each field whose path ends in `name`, with that path.
fn nested_fields(name: &str) -> Vec<(String, &'static Field)> {
    let keys = name.split('.').filter_map(|key| key.split('[').next());
    let ending = String::from_iter(keys.map(|key| format!(".{}", key.to_lowercase())));
    let mut fields = all_fields(Field::root(), "");
    fields.retain(|(path, _)| path.to_lowercase().ends_with(&ending));
    fields
}

/// Returns every field below `parent` with its path, which starts with `prefix`.
fn all_fields(parent: &Field, prefix: &str) -> Vec<(String, &'static Field)> {
    let mut fields = Vec::new();
    for field in parent.children() {
        let path = format!("{prefix}{}", field.name());
        let below = all_fields(field, &format!("{path}."));
        fields.push((path, field));
        fields.extend(below);
    }
    fields
}

/// Returns the error for a key that `parent` does not have, with the nearest name as a suggestion.
fn unknown(parent: &Field, key: &str) -> Diagnostic {
    let mut names: Vec<&str> = parent.children().iter().map(Field::name).collect();
    let mut problem = format!("{} has no field {key}", parent.path);
    let mut fix = if names.is_empty() {
        format!("{} has no nested fields", parent.path)
    } else {
        format!("use one of: {}", names.join(", "))
    };
    if parent.path.is_empty() {
        problem = format!("there is no config field, warning or error named {key}");
        fix = "run `installer explain --recursive` to list all fields".into();
        names.extend(problem_names());
        names.extend(all_fields(parent, "").iter().map(|(_, field)| field.name()));
    }
    if let Some(guess) = nearest(key, names) {
        fix = format!("did you mean {guess}? If not, {fix}");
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
