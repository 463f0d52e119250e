//! Picks the secrets out of the data of a Kubernetes Secret, or out of a private file.
//!
//! A Secret also holds user names, regions and addresses, which a log must be able to name. A value
//! counts as secret unless its name or its form shows that it is one of those.

use super::{
    censor::SHORT_LENGTH,
    patterns::{first_value, is_ordinary, percent_decoded},
};
use serde_json::Value;
use std::{collections::HashSet, net::IpAddr};
use url::{Position, Url};

/// The endings of the names of secret values, in lower case.
const SECRET_NAMES: [&str; 13] = [
    "auth",
    "credential",
    "credentials",
    "key",
    "pass",
    "passphrase",
    "passwd",
    "password",
    "pw",
    "pwd",
    "secret",
    "sig",
    "token",
];
/// The endings of the names of public values, in lower case.
const PUBLIC_NAMES: [&str; 19] = [
    "account",
    "address",
    "bucket",
    "database",
    "dn",
    "domain",
    "email",
    "group",
    "host",
    "interface",
    "kind",
    "name",
    "namespace",
    "prefix",
    "project",
    "region",
    "server",
    "type",
    "user",
];
/// The folders of the kernel's settings, whose files hold no secret whatever their mode.
const KERNEL_FOLDERS: [&str; 3] = ["/etc/modprobe.d/", "/etc/modules-load.d/", "/etc/sysctl.d/"];
/// How many documents may be nested in each other's strings and still be parsed.
const MAX_DEPTH: usize = 4;

/// Returns the secrets in the entry `name` of a Secret. The value may be a document in JSON or
/// YAML, or have a setting on each line.
pub(super) fn of_secret_entry(name: &str, value: &str) -> Vec<String> {
    let mut secrets = Vec::new();
    add_text(name, value, 0, &mut secrets);
    secrets.retain(|secret| secret.len() >= SHORT_LENGTH);
    let mut seen = HashSet::new();
    secrets.retain(|secret| seen.insert(secret.clone()));
    secrets
}

/// Adds the secrets in a `text` that is nested in `depth` documents.
fn add_text(name: &str, text: &str, depth: usize, secrets: &mut Vec<String>) {
    let text = text.trim();
    if !text.contains('\n') {
        secrets.extend(of_setting(name, text, depth));
        // A password may look like a document by chance, so it is not taken apart.
        if !text.starts_with(['{', '[']) && ends_with_any(name, &SECRET_NAMES) {
            return;
        }
    }
    if depth >= MAX_DEPTH {
        return;
    }
    let mut documents = yaml::lenient_documents(text).unwrap_or_default();
    documents.retain(|document| document.is_object() || document.is_array());
    for document in &documents {
        add_document(name, document, depth + 1, secrets);
    }
    // The lines of a key are recognised by their shape, and a certificate is public.
    let is_parsed_or_pem = !documents.is_empty() || text.contains("-----BEGIN");
    if !is_parsed_or_pem && (depth == 0 || text.contains('\n')) && web_url(text).is_none() {
        for line in text.lines().map(str::trim) {
            let setting = line.split_once(['=', ':']);
            match setting.filter(|(_, value)| value.contains(char::is_alphanumeric)) {
                _ if line.starts_with(['#', ';', '[', '-']) => {}
                Some((name, value)) if web_url(line).is_none() => {
                    // What follows a `#` may be a comment, or a part of the value.
                    for value in [value, value.split(" #").next().unwrap_or(value)] {
                        let value = value.trim().trim_matches(['"', '\'']);
                        secrets.extend(of_setting(name.trim(), value, depth + 1));
                    }
                }
                _ if text.contains('\n') => secrets.extend(of_setting(name, line, depth + 1)),
                _ => {}
            }
        }
    }
}

fn add_document(name: &str, value: &Value, depth: usize, secrets: &mut Vec<String>) {
    match value {
        Value::String(text) => add_text(name, text, depth, secrets),
        Value::Number(number) => add_text(name, &number.to_string(), depth, secrets),
        Value::Array(items) => {
            for item in items {
                add_document(name, item, depth, secrets);
            }
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                add_document(name, field, depth, secrets);
            }
        }
        Value::Null | Value::Bool(_) => {}
    }
}

/// Returns the secret parts of a setting's value. An ordinary word is secret only under a name such
/// as `password`, or as a whole entry of a Secret: a document has too many that are not.
fn of_setting(name: &str, value: &str, depth: usize) -> Vec<String> {
    let mut secrets = of_connection_string(value);
    if let Some(url) = web_url(value) {
        // A webhook has its secret in the path.
        let path = Some(&url[Position::BeforePath..]).filter(|path| !is_ordinary(path));
        // A token often stands in place of the user, with no password.
        let token = Some(url.username()).filter(|user| !is_ordinary(user));
        secrets.extend(url.password().or(token).map(percent_decoded));
        secrets.extend(path.map(String::from));
        return secrets;
    }
    let is_json = serde_json::from_str::<Value>(value).is_ok_and(|value| value.is_object());
    let is_public = !ends_with_any(name, &SECRET_NAMES)
        && (ends_with_any(name, &PUBLIC_NAMES) || depth > 0 && is_ordinary(value));
    secrets.extend((!is_json && !is_public).then(|| value.into()));
    secrets
}

/// Returns the passwords and keys in a connection string or a URL's query, such as
/// `Server=db;Pwd=sesame` or MySQL's `app:sesame@tcp(db)/app`.
fn of_connection_string(text: &str) -> Vec<String> {
    let mut passwords = Vec::from_iter(password_of_login(text));
    // Formats differ in what ends a value, so both readings count: a separator, and the next setting.
    let parts = text.split([';', '&', '?']);
    let mut settings = Vec::from_iter(parts.filter_map(|part| part.split_once('=')));
    let mut rest = text;
    while let Some((name, after)) = rest.split_once('=') {
        let value = first_value(after);
        rest = &after[value.len()..];
        settings.push((name, value));
    }
    for (name, value) in settings {
        if ends_with_any(name.trim(), &SECRET_NAMES) {
            passwords.push(value.trim_matches([' ', ';', '"', '\'', '{', '}']));
        }
    }
    passwords.into_iter().map(percent_decoded).collect()
}

/// Returns the password before the `@` of a database's address, for the forms that are no valid
/// URL: MySQL's, Oracle's, and a list of hosts.
fn password_of_login(text: &str) -> Option<&str> {
    let (login, address) = text.rsplit_once('@')?;
    let parts = if let Some((_, login)) = login.split_once("://") {
        login
            .split_once(':')
            .filter(|_| !login.contains('/') && web_url(text).is_none())
    } else if login.starts_with("jdbc:oracle:") {
        login.split_once('/')
    } else {
        login.split_once(':').filter(|_| address.contains('('))
    };
    parts.map(|(_, password)| password)
}

fn web_url(text: &str) -> Option<Url> {
    let is_one_word = !text.contains(char::is_whitespace);
    Url::parse(text)
        .ok()
        .filter(|url| is_one_word && url.has_host())
}

fn ends_with_any(name: &str, endings: &[&str]) -> bool {
    let name = name.to_lowercase();
    endings.iter().any(|ending| name.ends_with(ending))
}

/// Returns whether the only `line` of the private file at `path` is no password. It is none if it is
/// a list of flags, a kernel setting, an IP address, a host's name, or plain words under a name
/// such as `user`.
pub(super) fn is_public_line(path: &str, line: &str) -> bool {
    let (name, value) = line.split_once('=').unwrap_or((path, line));
    let value = value.trim_matches(['"', '\'']);
    let is_plain_name = !value.is_empty() && !value.contains(':') && is_ordinary(value);
    line.starts_with("--")
        || KERNEL_FOLDERS.iter().any(|folder| path.starts_with(folder))
        || value.parse::<IpAddr>().is_ok()
        || ends_with_any(name, &["hostname", "node_name"])
        || ends_with_any(name, &PUBLIC_NAMES) && is_plain_name
}

/// Returns the words of a private file of any format that may be secret: all but keys, paths and
/// short ones.
pub(super) fn of_private_file(text: &str) -> impl Iterator<Item = &str> {
    let is_separator = |letter: char| letter.is_whitespace() || "\"',={}[]".contains(letter);
    text.split(is_separator).filter(|word| {
        let is_path = word.starts_with('/') && word.contains('.');
        word.len() >= SHORT_LENGTH && !word.ends_with(':') && !is_path
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_connection_string_gives_its_password_whole() {
        for (text, password) in [
            ("Server=db;User Id=app;Password=*;Encrypt=True", "a?b&c d"),
            ("Server=db;Password=*;Encrypt=True", "Xy7,kq=Zp9w"),
            ("Server=db;Password=*;Pooling", "sesame"),
            ("Driver={ODBC Driver 18};Pwd={*};", "sesame"),
            ("Pwd=\"*\";User Id=a", "ses;ame"),
            ("cache:6380,password=*,ssl=false", "sesame"),
            ("host=db password=* dbname=app", "sesame"),
            ("postgresql://db/app?password=*&ssl=true", "sesame"),
            ("app:*@unix(/run/mysql.sock)/app", "ses@me"),
            ("app:*@(db:3306)/app", "sesame"),
            ("jdbc:oracle:thin:app/*@db:1521/app", "sesame"),
            ("mongodb://app:*@a:27017,b:27017/app", "sesame"),
        ] {
            let found = of_connection_string(&text.replace('*', password));
            assert!(found.contains(&password.into()), "{text}: {found:?}");
            // The other reading of where a value ends may give less or more, but no other setting.
            let is_reading =
                |value: &String| value.starts_with(password) || password.starts_with(value);
            assert!(found.iter().all(is_reading), "{text}: {found:?}");
        }
        assert!(of_connection_string("quay.io/a:4.21.28@sha256:0").is_empty());
    }

    #[test]
    fn a_secrets_entry_gives_its_secrets_and_not_its_names() {
        for (name, value, expected) in [
            ("password", "openshift", "openshift"),
            ("password", "a: Tr0ub4dor", "a: Tr0ub4dor"),
            ("anything", "sesame\n", "sesame"),
            ("username", "openshift", ""),
            ("namespace", "openshift-machine-api", ""),
            ("azure_region", "eastus2", ""),
            ("proxy", "http://proxy.ocp4lab.example.com:3128", ""),
            ("proxy", "http://me:p%40ssword@proxy:3128", "p@ssword"),
            ("url", "https://ghpAbC123@example.com/a.git", "ghpAbC123"),
            ("url", "ssh://deployer@example.com/a.git", ""),
            ("host", "Account=a;AccountKey=hunter2==;B=c", "hunter2=="),
            (
                "url",
                "https://db/?sig=hunter%32&a=b",
                "hunter2 /?sig=hunter%32&a=b",
            ),
            ("host", "a:hunter2@tcp(db)/b", "hunter2 hunter2@tcp(db)/b"),
            ("url", "https://example.com/T0/xY3zzy", "/T0/xY3zzy"),
            ("a.json", r#"{"bindPW":"sesame","mode":"strict"}"#, "sesame"),
            (
                "a.json",
                r#"{"a":[{"b":"{\"c\":\"hunter2\"}"}]}"#,
                "hunter2",
            ),
            (
                "a.yaml",
                "auth: {user: ocp4lab, password: 12345678}\nip: 198.51.100.1",
                "12345678",
            ),
            (
                "credentials",
                "[default]\nregion = eastus2\nx = 'hunter2'",
                "hunter2",
            ),
            (
                "htpasswd",
                "a:$apr1$r3$HqJZ\nb:{SHA}W6ph=",
                "$apr1$r3$HqJZ {SHA}W6ph=",
            ),
            ("list", "hunter2\nhunter3", "hunter2 hunter3"),
            ("tls.crt", "-----BEGIN CERTIFICATE-----\naB3daB3d\n", ""),
        ] {
            assert_eq!(of_secret_entry(name, value).join(" "), expected, "{value}");
        }
    }
}
