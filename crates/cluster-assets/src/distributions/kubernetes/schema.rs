//! Reads kubeadm's documents as it would: it refuses a wrong type, and passes over an unknown field.

use super::{
    documents::{self, Document, EditedFile, KubeadmKind},
    kubeadm_files::INIT_PATH,
};
use crate::shared::{
    checks::{RunResult, check},
    manifests::edited::bad_edit,
};
use asset_graph::Diagnostic;
use install_config::{Distribution, Lint, nearest};
use serde_json::Value;
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::LazyLock,
};
use yaml::{Content, Tree};

/// The type of each field, by the name of the type that has it.
/// The table is read by lines, since a YAML parser would take longer over it than the check does.
static TYPES: LazyLock<BTreeMap<&str, BTreeMap<&str, &str>>> = LazyLock::new(|| {
    let mut types: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
    let mut owner = "";
    for line in embedded::KUBEADM_FIELDS.lines() {
        if let Some((field, type_name)) =
            line.strip_prefix("  ").and_then(|row| row.split_once(": "))
        {
            types.entry(owner).or_default().insert(field, type_name);
        } else if let Some(name) = line.strip_suffix(':') {
            owner = name;
        }
    }
    types
});

#[derive(Default)]
pub(super) struct Findings {
    pub(super) errors: Vec<Diagnostic>,
    pub(super) warnings: Vec<Diagnostic>,
}

struct Validator<'a> {
    path: &'a str,
    /// The lines of the file before the document at hand.
    offset: usize,
    findings: Findings,
}

/// Fails with all that kubeadm would refuse.
pub(super) fn parse_and_check(path: &str, bytes: &[u8]) -> asset_graph::Result<Vec<Document>> {
    let documents = documents::parse(path, bytes)?;
    let errors = validate(path, &documents).errors;
    if errors.is_empty() {
        Ok(documents)
    } else {
        Err(asset_graph::Error::Refused(errors))
    }
}

pub(super) fn validate(path: &str, documents: &[Document]) -> Findings {
    let mut validator = Validator {
        path,
        offset: 0,
        findings: Findings::default(),
    };
    let mut seen = BTreeSet::new();
    for document in documents
        .iter()
        .filter(|document| !document.value.is_null())
    {
        validator.offset = document.line - 1;
        let field = |name| document.value[name].as_str();
        let (Some(kind), Some(version)) = (field("kind"), field("apiVersion")) else {
            validator.refuse(1, "kubeadm refuses a document without apiVersion and kind");
            continue;
        };
        if seen.insert(kind) {
            validator.document(document, kind, version);
        } else {
            validator.refuse(1, format!("kubeadm refuses a second {kind}"));
        }
    }
    validator.findings
}

check!(ignored_in_init_file, if |plan| plan.generates_for(Distribution::Kubernetes));

/// Warns of each document and field that the user has added to the init file, and that kubeadm ignores.
fn ignored_in_init_file(result: &RunResult) -> Vec<Diagnostic> {
    let file = result.file(INIT_PATH).and_then(EditedFile::of);
    file.map_or(Vec::new(), |file| {
        validate(INIT_PATH, &file.edited).warnings
    })
}

impl Validator<'_> {
    fn refuse(&mut self, line: usize, problem: impl ToString) {
        let error = bad_edit(self.path, self.offset + line, problem);
        self.findings.errors.push(error);
    }

    fn warn(&mut self, line: usize, problem: String, fix: String) {
        let warning = Lint::KubeadmIgnores.warning(problem, fix);
        let warning = warning.at(self.path, self.offset + line);
        self.findings.warnings.push(warning);
    }

    fn document(&mut self, document: &Document, kind: &str, version: &str) {
        let Some(known_kind) = KubeadmKind::of(&document.value) else {
            let fix = match nearest(kind, KubeadmKind::ALL.map(KubeadmKind::name)) {
                Some(known) => format!("did you mean {known}?"),
                None => "objects for the cluster go into manifests/".into(),
            };
            return self.warn(1, format!("kubeadm ignores the kind {kind} here"), fix);
        };
        if known_kind.is_for_init() != (self.path == INIT_PATH) {
            let fix = if known_kind.is_for_init() {
                format!("move it to {INIT_PATH}, which holds for all nodes")
            } else {
                "move it to its pool's join file".into()
            };
            self.warn(1, format!("kubeadm ignores a {kind} in this file"), fix);
        } else if let (true, Ok(tree)) = (
            version == known_kind.api_version(),
            yaml::tree(&document.text),
        ) {
            self.value("", kind, &tree);
        }
    }

    fn value(&mut self, place: &str, type_name: &str, tree: &Tree) {
        let (item, entry) = (
            type_name.strip_prefix("list of "),
            type_name.strip_prefix("map of "),
        );
        match (&tree.content, item, entry) {
            (Content::Null, ..) => {}
            _ if type_name == "any" => {}
            (Content::List(items), Some(item), _) => {
                for (index, tree) in items.iter().enumerate() {
                    self.value(&format!("{place}[{index}]"), item, tree);
                }
            }
            (Content::Map(entries), _, Some(entry)) => {
                for (key, _, tree) in entries {
                    self.value(&format!("{place}.{key}"), entry, tree);
                }
            }
            (Content::Map(entries), ..) if TYPES.contains_key(type_name) => {
                for (key, key_place, tree) in entries {
                    self.field(place, type_name, (key, key_place.line), tree);
                }
            }
            (Content::Scalar { value, .. }, ..) if fits(value, type_name) => {}
            _ => {
                let wanted = match type_name {
                    "string" => "a string, in quotes if it looks like a number or a boolean",
                    "integer" => "an integer",
                    "boolean" => "true or false",
                    _ if item.is_some() => "a list",
                    _ => "a mapping",
                };
                self.refuse(tree.place.line, format!("{place} must be {wanted}"));
            }
        }
    }

    fn field(&mut self, parent: &str, parent_type: &str, (key, line): (&str, usize), tree: &Tree) {
        let fields = &TYPES[parent_type];
        let dot = if parent.is_empty() { "" } else { "." };
        if let Some(type_name) = fields.get(key) {
            self.value(&format!("{parent}{dot}{key}"), type_name, tree);
        } else if !parent.is_empty() || !["apiVersion", "kind"].contains(&key) {
            // `token:abc` without its space is a key, and not one to repeat.
            let key = key.split([':', '=', ' ']).next().unwrap_or_default();
            let fix = match nearest(key, fields.keys().copied()) {
                Some(known) => format!("did you mean {known}?"),
                None => "remove it, unless a newer kubeadm has it".into(),
            };
            let problem = format!("kubeadm ignores the unknown field {parent}{dot}{key}");
            self.warn(line, problem, fix);
        }
    }
}

fn fits(value: &Value, type_name: &str) -> bool {
    match type_name {
        "string" => value.is_string(),
        "boolean" => value.is_boolean(),
        "integer" => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        _ => false,
    }
}

#[test]
fn every_type_that_the_table_names_is_in_it() {
    let named = TYPES.values().flat_map(|fields| fields.values());
    for name in named
        .copied()
        .chain(KubeadmKind::ALL.map(KubeadmKind::name))
    {
        let name = name.rsplit(' ').next().unwrap();
        let is_plain = ["any", "boolean", "integer", "string"].contains(&name);
        assert!(is_plain || TYPES.contains_key(name), "{name}");
    }
}

#[test]
fn the_table_is_read_as_yaml_would() {
    let parsed = yaml::documents(embedded::KUBEADM_FIELDS).unwrap();
    assert_eq!(parsed, [serde_json::json!(*TYPES)]);
}
