//! Resolves `{file://PATH}` and `{env://NAME}`, which stand for a value that is kept elsewhere.

use crate::{context::Context, draft::Draft, fields::Field, lint::Lint, loaded::Referenced};
use programs::sops;

/// The end of the path of the user-data field. Every file that is made from that field is secret
/// anyway, so its decrypted text need not be recognized.
const USER_DATA: &str = "node.userData";

/// A value that says where the real value is kept.
pub(crate) enum Reference<'a> {
    /// `{file://PATH}`: the content of a file.
    File(&'a str),
    /// `{env://NAME}`: the value of an environment variable.
    Variable(&'a str),
}

impl<'a> Reference<'a> {
    /// Parses a scalar as a reference, or returns `None` if it is an ordinary value.
    pub(crate) fn parse(typed: &'a str) -> Option<Self> {
        let inside = typed
            .trim_end_matches('\n')
            .strip_prefix('{')?
            .strip_suffix('}')?;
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

/// Resolves references, and records in the draft what it read and what it could not.
pub(super) struct Resolver<'a> {
    pub(super) context: &'a Context<'a>,
    pub(super) draft: &'a mut Draft,
}

impl Resolver<'_> {
    /// Returns the bytes that `typed` refers to, or `typed` itself if it is no reference. Returns
    /// `None` after recording a diagnostic for the field at `path`.
    pub(super) fn resolve(&mut self, path: &str, typed: &str) -> Option<Vec<u8>> {
        match Reference::parse(typed) {
            Some(Reference::File(name)) => self.read_file(path, name),
            Some(Reference::Variable(name)) => self.read_variable(path, name),
            None => Some(typed.into()),
        }
    }

    /// Resolves `typed` as [`Self::resolve`] does, and decodes the result as text. If the text is a
    /// single line, its line end is dropped.
    pub(super) fn resolve_text(&mut self, path: &str, typed: &str) -> Option<String> {
        if Reference::parse(typed).is_none() {
            return Some(typed.into());
        }
        let Ok(text) = yaml::decode(&self.resolve(path, typed)?) else {
            let problem = format!("{typed} is not UTF-8 text");
            self.draft.error(path, problem, "save it as UTF-8");
            return None;
        };
        match text.strip_suffix('\n') {
            Some(line) if !line.contains('\n') => Some(line.into()),
            _ => Some(text),
        }
    }

    /// Reads the file `name` for the field at `path`, and decrypts it if sops encrypted it.
    fn read_file(&mut self, path: &str, name: &str) -> Option<Vec<u8>> {
        let file = self
            .context
            .in_home(name)
            .unwrap_or_else(|| self.context.folder.join(name));
        let unwritten = self.context.unwritten.get(name).cloned();
        let bytes = match unwritten.map_or_else(|| yaml::read_file(&file), Ok) {
            Ok(bytes) => bytes,
            Err(error) => {
                let problem = format!("cannot read {}: {error}", file.display());
                let fix = "correct the path, which starts at the folder of this file";
                return self.unresolved(path, &problem, fix);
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
        let content = match decrypted {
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
        self.draft
            .from_secret_store
            .insert(path.into(), referenced.is_encrypted);
        self.draft.references.push(referenced);
        content
    }

    /// Reads the variable `name` for the field at `path`. An empty variable counts as unset.
    fn read_variable(&mut self, path: &str, name: &str) -> Option<Vec<u8>> {
        self.draft.from_secret_store.insert(path.into(), true);
        match (self.context.environment)(name).filter(|value| !value.is_empty()) {
            Some(value) => Some(value.into()),
            None => {
                let problem = format!("the environment variable {name} is not set");
                self.unresolved(path, &problem, &format!("export {name}"))
            }
        }
    }

    /// Handles a reference that cannot be read. It returns a placeholder and warns if the context
    /// allows that and the field has one, and otherwise records an error.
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

/// Returns a valid made-up value for a field that may be secret, or `None` for other fields. The
/// value reaches only files that are secret too.
fn placeholder(path: &str) -> Option<&'static str> {
    let field = Field::find(path).ok()?;
    match field.name() {
        "pullSecret" => Some(r#"{"auths": {"stand-in.invalid": {"auth": "c3RhbmQ6aW4="}}}"#),
        "bootstrapToken" => Some("stand0.in00000000000000"),
        "content" => Some("stand-in"),
        "httpProxy" | "httpsProxy" => Some("http://stand:in@stand-in.invalid"),
        _ => field.is_secret().then_some("stand-in"),
    }
}

/// Returns whether `text` is a secret in this field: the field is always secret, or it may be and
/// the text has a password or a private key.
pub(super) fn is_secret(field: &Field, text: &str) -> bool {
    let has_password = || url::Url::parse(text).is_ok_and(|url| url.password().is_some());
    field.is_secret() || field.is_hidden() && (has_password() || text.contains("PRIVATE KEY-----"))
}
