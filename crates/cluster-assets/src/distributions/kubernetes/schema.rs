//! Validates the documents in `kubeadm/` against kubeadm's fields. A value of the wrong type is an
//! error, since kubeadm refuses it. An unknown field is a warning, since kubeadm ignores it.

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

/// The schema of kubeadm's configs, as type name -> field name -> field type. The embedded YAML is
/// read line by line, since a YAML parser would take longer than the validation does.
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

/// The errors and warnings from validating one kubeadm config file.
#[derive(Default)]
pub(super) struct Findings {
    /// The problems for which kubeadm would reject the file, such as a value of the wrong type.
    pub(super) errors: Vec<Diagnostic>,
    /// The documents and fields that kubeadm would ignore, such as a misspelled key.
    pub(super) warnings: Vec<Diagnostic>,
}

/// Checks the YAML documents of one kubeadm config file, and collects errors and warnings.
struct Validator<'a> {
    path: &'a str,
    /// The number of lines in the file before the current document.
    offset: usize,
    findings: Findings,
}

/// Parses a kubeadm config file into its YAML documents. Fails with every problem found that would
/// make kubeadm reject the file. `path` names the file in errors.
pub(super) fn parse_and_check(path: &str, bytes: &[u8]) -> asset_graph::Result<Vec<Document>> {
    let documents = documents::parse(path, bytes)?;
    let errors = validate(path, &documents).errors;
    if errors.is_empty() {
        Ok(documents)
    } else {
        Err(asset_graph::Error::Refused(errors))
    }
}

/// Checks the documents of the kubeadm config file `path`. Returns errors for what kubeadm would
/// reject, and warnings for what it would ignore.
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

/// Warns of each document and field that kubeadm would ignore in `kubeadm/init.yaml`, if the user
/// has edited that file.
fn ignored_in_init_file(result: &RunResult) -> Vec<Diagnostic> {
    let file = result.file(INIT_PATH).and_then(EditedFile::of);
    file.map_or(Vec::new(), |file| {
        validate(INIT_PATH, &file.edited).warnings
    })
}

impl Validator<'_> {
    /// Records an error at a line of the current document.
    fn refuse(&mut self, line: usize, problem: impl ToString) {
        let error = bad_edit(self.path, self.offset + line, problem);
        self.findings.errors.push(error);
    }

    /// Records a warning at a line of the current document.
    fn warn(&mut self, line: usize, problem: String, fix: String) {
        let warning = Lint::KubeadmIgnores.warning(problem, fix);
        let warning = warning.at(self.path, self.offset + line);
        self.findings.warnings.push(warning);
    }

    /// Validates one document of a kubeadm config. Warns if its `kind` is unknown or belongs in
    /// another file. Otherwise checks its fields, if `version` is the `apiVersion` that [`TYPES`]
    /// describes.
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

    /// Checks recursively that the YAML value `tree` has the type `type_name`, such as `string`,
    /// `list of string` or a type in [`TYPES`]. `field_path` names the value in errors.
    fn value(&mut self, field_path: &str, type_name: &str, tree: &Tree) {
        let (item, entry) = (
            type_name.strip_prefix("list of "),
            type_name.strip_prefix("map of "),
        );
        match (&tree.content, item, entry) {
            (Content::Null, ..) => {}
            _ if type_name == "any" => {}
            (Content::List(items), Some(item), _) => {
                for (index, tree) in items.iter().enumerate() {
                    self.value(&format!("{field_path}[{index}]"), item, tree);
                }
            }
            (Content::Map(entries), _, Some(entry)) => {
                for (key, _, tree) in entries {
                    self.value(&format!("{field_path}.{key}"), entry, tree);
                }
            }
            (Content::Map(entries), ..) if TYPES.contains_key(type_name) => {
                for (key, key_place, tree) in entries {
                    self.field(field_path, type_name, (key, key_place.line), tree);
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
                self.refuse(tree.place.line, format!("{field_path} must be {wanted}"));
            }
        }
    }

    /// Checks the value `tree` of the field `key` in a mapping of type `parent_type`, or warns at
    /// `line` if kubeadm has no such field. `parent` is the mapping's path, for messages.
    fn field(&mut self, parent: &str, parent_type: &str, (key, line): (&str, usize), tree: &Tree) {
        let fields = &TYPES[parent_type];
        let dot = if parent.is_empty() { "" } else { "." };
        if let Some(type_name) = fields.get(key) {
            self.value(&format!("{parent}{dot}{key}"), type_name, tree);
        } else if !parent.is_empty() || !["apiVersion", "kind"].contains(&key) {
            // Without a space, `token:abc` is read as one key. Cut it off, since the rest may be
            // secret.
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

/// Returns whether a scalar has the named type.
fn fits(value: &Value, type_name: &str) -> bool {
    match type_name {
        "string" => value.is_string(),
        "boolean" => value.is_boolean(),
        "integer" => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        _ => false,
    }
}

#[test]
fn the_table_defines_every_type_that_it_refers_to() {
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
fn reading_the_table_by_lines_agrees_with_a_yaml_parser() {
    let parsed = yaml::documents(embedded::KUBEADM_FIELDS).unwrap();
    assert_eq!(parsed, [serde_json::json!(*TYPES)]);
}
