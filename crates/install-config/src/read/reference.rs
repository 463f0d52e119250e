//! Resolves the config values `{file://PATH}` and `{env://NAME}`, which stand for a file's content
//! and an environment variable.

mod decoding;
mod expected;
mod user_data;

pub(super) use expected::Expected;

use crate::{
    config::pull_secret,
    context::Context,
    draft::Draft,
    fields::Field,
    lint::Lint,
    loaded::{DUMMY_PROXY, DUMMY_TEXT, DUMMY_TOKEN, Referenced},
};
use programs::{butane, sops};

/// The suffix of the config path of a `userData` field, which may be a Butane config. Its decrypted
/// text is left out of [`Referenced::decrypted`], since every file generated from it is treated as
/// secret anyway.
const USER_DATA: &str = "node.userData";

/// A config value that stands for the content of a file or of an environment variable.
pub(crate) enum Reference<'a> {
    /// `{file://PATH}`: the content of a file.
    File(&'a str),
    /// `{env://NAME}`: the value of an environment variable.
    Variable(&'a str),
}

impl<'a> Reference<'a> {
    /// Parses `{file://PATH}` or `{env://NAME}`, ignoring white space around it. Returns `None` for
    /// any other text.
    pub(crate) fn parse(typed: &'a str) -> Option<Self> {
        let inside = typed.trim().strip_prefix('{')?.strip_suffix('}')?;
        if inside.contains('\n') {
            return None;
        }
        match inside.split_once("://")? {
            ("file", name) => Some(Self::File(name)),
            ("env", name) => Some(Self::Variable(name)),
            _ => None,
        }
    }
}

/// Reads the files and variables that `{file://PATH}` and `{env://NAME}` values name. It records in
/// `draft` what it read, and a diagnostic for what it could not.
pub(super) struct Resolver<'a> {
    pub(super) context: &'a Context<'a>,
    pub(super) draft: &'a mut Draft,
}

impl Resolver<'_> {
    /// Returns the content that `typed` names if it is `{file://PATH}` or `{env://NAME}`, and
    /// otherwise `typed` itself. On failure it records a diagnostic for the field at `path`, and
    /// returns `None` or a dummy secret (see [`Self::unresolved`]). A Butane config in `userData`
    /// is returned as Ignition.
    pub(super) fn resolve(
        &mut self,
        path: &str,
        typed: &str,
        expected: Expected,
    ) -> Option<Vec<u8>> {
        let bytes = match Reference::parse(typed) {
            Some(Reference::File(name)) => return self.read_file(path, name, expected),
            Some(Reference::Variable(name)) => self.read_variable(path, name, expected)?,
            None => typed.into(),
        };
        if path.ends_with(USER_DATA) && butane::is_config(&bytes) {
            return self.translate(path, &bytes, None);
        }
        Some(bytes)
    }

    /// Reads the file `name` for the field at `path`, and decrypts it if sops encrypted it.
    fn read_file(&mut self, path: &str, name: &str, expected: Expected) -> Option<Vec<u8>> {
        let file = self
            .context
            .in_home(name)
            .unwrap_or_else(|| self.context.folder.join(name));
        let unwritten = self.context.unwritten.get(name).cloned();
        let bytes = match unwritten.map_or_else(|| yaml::read_file(&file), Ok) {
            Ok(bytes) => bytes,
            Err(error) => {
                let problem = format!("cannot read {}: {error}", file.display());
                return self.unresolved(
                    path,
                    &problem,
                    crate::read::unreadable::unreadable_file_fix(name),
                );
            }
        };
        let decrypted = sops::decrypt(&bytes, &self.context.programs);
        let mut referenced = Referenced {
            path: file.clone(),
            is_secret: Field::find(path)
                .is_ok_and(|field| is_secret(field, &String::from_utf8_lossy(&bytes))),
            is_base: false,
            is_encrypted: !matches!(decrypted, Ok(None)),
            decrypted: None,
        };
        let mut content = match decrypted {
            Ok(None) => Some(bytes),
            Ok(Some(plain)) => {
                let text = String::from_utf8_lossy(&plain).into_owned();
                self.draft.secrets.push(text.clone());
                referenced.decrypted =
                    Some(text).filter(|_| !referenced.is_secret && !path.ends_with(USER_DATA));
                Some(plain)
            }
            Err(error) => {
                let problem = format!(
                    "{} is encrypted, and cannot be read: {error}",
                    file.display()
                );
                // A clone may lack the key for any field, but a damaged file is always an error.
                if matches!(error, programs::Error::Damaged(_)) {
                    self.draft.error(path, problem, sops::advice(&error));
                    None
                } else if self.context.lacks_secrets && placeholder(path).is_none() {
                    self.draft
                        .warn(Lint::PartlyChecked, path, problem, sops::advice(&error));
                    None
                } else {
                    self.unresolved(path, &problem, sops::advice(&error))
                }
            }
        };
        if content
            .as_ref()
            .is_some_and(|bytes| expected.is_missing_from(bytes))
        {
            let problem = format!("{} is empty", file.display());
            let fix = "restore the file's content, or remove this field";
            content = self.unresolved(path, &problem, fix);
        }
        if let Some(bytes) = &content
            && path.ends_with(USER_DATA)
            && (butane::has_extension(&file) || butane::is_config(bytes))
        {
            content = self.translate(path, bytes, Some(&mut referenced));
        }
        self.draft
            .from_secret_store
            .insert(path.into(), referenced.is_encrypted);
        self.draft.source_files.insert(path.into(), file);
        self.draft.references.push(referenced);
        content
    }

    /// Returns the environment variable `name`, which the config field at `path` refers to. An
    /// unset or empty variable is reported by [`Self::unresolved`].
    fn read_variable(&mut self, path: &str, name: &str, expected: Expected) -> Option<Vec<u8>> {
        self.draft.from_secret_store.insert(path.into(), true);
        match (self.context.environment)(name).filter(|value| !value.is_empty()) {
            Some(value) if expected.is_missing_from(value.as_bytes()) => {
                let problem = format!("the environment variable {name} has only white space");
                self.unresolved(path, &problem, &format!("export {name} with a value"))
            }
            Some(value) => Some(value.into()),
            None => {
                let problem = format!("the environment variable {name} is not set");
                self.unresolved(path, &problem, &format!("export {name}"))
            }
        }
    }

    /// Reports that the file or variable named by the field at `path` cannot be read. If
    /// [`Context::lacks_secrets`] is set and the field may be secret, it warns and returns a dummy
    /// value. Otherwise it records an error and returns `None`.
    fn unresolved(&mut self, path: &str, problem: &str, fix: &str) -> Option<Vec<u8>> {
        let placeholder = placeholder(path).filter(|_| self.context.lacks_secrets);
        match placeholder {
            Some(_) => {
                self.draft.placeholders.push(path.into());
                self.draft.warn(Lint::PartlyChecked, path, problem, fix);
            }
            None => self.draft.error(path, problem, fix),
        }
        placeholder.map(Vec::from)
    }
}

/// Returns a dummy value that passes validation, to stand in for an unreadable secret in the field
/// at `path`. Returns `None` if the field has no such value. The dummy ends up only in generated
/// files that are secret too.
fn placeholder(path: &str) -> Option<&'static str> {
    let field = Field::find(path).ok()?;
    match field.name() {
        "pullSecret" => Some(pull_secret::UNREADABLE),
        "bootstrapToken" => Some(DUMMY_TOKEN),
        "content" => Some(DUMMY_TEXT),
        "httpProxy" | "httpsProxy" => Some(DUMMY_PROXY),
        _ => field.is_secret().then_some(DUMMY_TEXT),
    }
}

/// Returns whether `text`, a value of `field`, is a secret. It is if the field is always secret, or
/// if the field may hold secrets and `text` is a URL with a password or has a private key.
pub(super) fn is_secret(field: &Field, text: &str) -> bool {
    let has_password = || url::Url::parse(text).is_ok_and(|url| url.password().is_some());
    field.is_secret() || field.is_hidden() && (has_password() || text.contains("PRIVATE KEY-----"))
}
