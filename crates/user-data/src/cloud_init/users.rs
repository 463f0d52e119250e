//! Adds a user account to cloud-init user-data, without losing the accounts that cloud-init would
//! otherwise create, such as the OS image's default user.

use super::{
    HEADER, Kind,
    document::{Document, Item},
};
use crate::{
    Account, Error, accounts, gzip,
    mime::{self, Leaf, Part},
};
use serde_json::Value;

const USERS: &str = "users";

/// The result of [`add_user`]: the new user-data, and possibly a message for the user.
pub struct Added {
    /// The user-data, with the account added if that was possible. It has the same form as the
    /// input: plain, gzipped or MIME.
    pub user_data: Vec<u8>,
    /// Why the account was not added, or what is wrong with the user-data that it was added to.
    pub notice: Option<Notice>,
}

/// A message for the user about the result of [`add_user`].
pub enum Notice {
    /// The user-data is unchanged. Holds the reason.
    NotAdded(String),
    /// The account was added, but the cloud-config has a mistake, such as a duplicate key.
    Mistake(yaml::Error),
}

/// Adds an account to the `users` of some user-data, in place of any account of the same name, and
/// keeps the rest of the text. User-data that cannot have `users`, such as a script, is returned
/// unchanged with a notice. So is a cloud-config with a byte order mark: cloud-init ignores such a
/// file, and removing the mark would turn on all of its other settings.
pub fn add_user(user_data: &[u8], account: &Account) -> Result<Added, Error> {
    let mut notice = None;
    let user_data = gzip::edit_content(user_data, |content| {
        let decoded = yaml::decode(content);
        let reason = match Kind::of(content) {
            _ if mime::is_message(content) => return add_to_message(content, account),
            kind @ (Kind::Config | Kind::JinjaConfig) => {
                let document = parse(content, kind)?;
                if kind == Kind::Config {
                    let mistake = yaml::documents(&yaml::freeze(&decoded?)).err();
                    notice = mistake.map(Notice::Mistake);
                }
                let is_group = is_group(&account.name, [&document]);
                return Ok(add(&document, account, is_group)?.into());
            }
            Kind::Other(_, name) => format!("{name} has no `users` section"),
            Kind::Unknown
                if decoded.is_ok_and(|text| Kind::of(text.as_bytes()) != Kind::Unknown) =>
            {
                "cloud-init ignores a file with a byte order mark (save it as plain UTF-8)".into()
            }
            Kind::Unknown => "the input does not start with #cloud-config".into(),
        };
        notice = Some(Notice::NotAdded(format!(
            "{reason}, so {} was not added",
            account.name
        )));
        Ok(content.into())
    })?;
    Ok(Added { user_data, notice })
}

/// Parses a cloud-config or, if `kind` says so, a Jinja template of one. Fails if `content` is not
/// text, or has a tab that cloud-init cannot parse.
fn parse(content: &[u8], kind: Kind) -> Result<Document, Error> {
    let decoded = yaml::decode(content)?;
    // CRLF line ends are kept, since cloud-init reads them.
    let original = str::from_utf8(content).ok();
    let original = original.filter(|text| text.replace("\r\n", "\n") == decoded);
    let document = Document::parse(original.unwrap_or(&decoded), kind == Kind::JinjaConfig)?;
    document.check_tabs()?;
    Ok(document)
}

/// Returns the parts of a MIME message that are cloud-configs, each with its parsed document.
pub(super) fn configs(leaves: &[Leaf]) -> Result<Vec<(&Leaf, Document)>, Error> {
    let mut configs = Vec::new();
    for (index, leaf) in leaves.iter().enumerate() {
        let content = if gzip::is_compressed(&leaf.body) {
            &gzip::decompress(&leaf.body)?
        } else {
            &leaf.body
        };
        let kind = match leaf.content_type.as_str() {
            "text/cloud-config" => Kind::Config,
            "text/plain" | "text/x-not-multipart" | "text/x-shellscript" | "text/jinja2" => {
                Kind::of(content)
            }
            other if other.contains("gzip") => Kind::of(content),
            _ => Kind::Unknown,
        };
        if matches!(kind, Kind::Config | Kind::JinjaConfig) {
            configs.push((
                leaf,
                parse(content, kind)
                    .map_err(|error| Error::Input(format!("MIME part {}: {error}", index + 1)))?,
            ));
        }
    }
    Ok(configs)
}

/// Returns a MIME message with `account` added to each cloud-config part that has `users`, so that
/// the account exists whichever list cloud-init's merge picks. If no part has `users`, the account
/// goes into the last cloud-config, or into a new part if there is none.
fn add_to_message(message: &[u8], account: &Account) -> Result<Vec<u8>, Error> {
    let leaves = mime::leaves(message)?;
    let configs = configs(&leaves)?;
    let is_group = is_group(&account.name, configs.iter().map(|(_, document)| document));
    let with_users: Vec<_> = configs
        .iter()
        .filter(|(_, document)| document.get(USERS).is_some())
        .collect();
    let Some(last) = configs.last() else {
        let config = add(&Document::parse(HEADER, false)?, account, is_group)?;
        return mime::append(
            message,
            vec![Part::new("text/cloud-config", config.as_bytes())],
        );
    };
    let mut result = message.to_vec();
    for (leaf, document) in if with_users.is_empty() {
        vec![last]
    } else {
        with_users
    }
    .into_iter()
    .rev()
    {
        let body =
            gzip::edit_content(&leaf.body, |_| Ok(add(document, account, is_group)?.into()))?;
        if body != leaf.body {
            result.splice(leaf.range.clone(), leaf.encode(message, &body));
        }
    }
    Ok(result)
}

/// Returns whether a group called `name` may exist by the time that cloud-init creates the account
/// of that name, because the image has it or one of the cloud-configs in `documents` creates it.
fn is_group<'a>(name: &str, documents: impl IntoIterator<Item = &'a Document>) -> bool {
    let has_name = |value: &Value| {
        let text = yaml::thaw(&value.to_string()).replace("\\n", " ");
        let mut words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
        words.any(|word| word == name)
    };
    let creates_group = |document: &Document| {
        let get = |key| document.get(key).unwrap_or(&Value::Null);
        let users = as_list(document.get(USERS)).unwrap_or_default();
        let others = users.iter().filter(|user| user["name"] != name);
        let mut users = others.chain([get("user"), &get("system_info")["default_user"]]);
        let mut commands = get("bootcmd").as_array().into_iter().flatten();
        let adds_group = |command: &Value| {
            let text = command.to_string();
            (text.contains("groupadd") || text.contains("addgroup")) && has_name(command)
        };
        let keys = ["groups", "primary_group", "primary-group"];
        document.get("groups").is_some_and(has_name)
            || users.any(|user| keys.iter().filter_map(|key| user.get(key)).any(has_name))
            || commands.any(adds_group)
    };
    accounts::may_be_group_with_cloud_init(name) || documents.into_iter().any(creates_group)
}

/// Returns `account` as an item of a cloud-config's `users` list, with its SSH key and passwordless
/// sudo. If its name `is_group`, that becomes its primary group, which cloud-init creates if it is
/// missing. `useradd` would otherwise try to create the group again, and fail.
fn account_item(account: &Account, is_group: bool) -> Result<Item, Error> {
    let [name, gecos, key] = [
        &account.name,
        &format!("{} User", account.name.to_uppercase()),
        &account.ssh_key,
    ]
    .map(yaml::to_string);
    let (name, gecos, key) = (name?, gecos?, key?);
    let group = if is_group {
        format!("  primary_group: {name}")
    } else {
        String::new()
    };
    Ok(Item::New(format!(
        "- name: {name}  gecos: {gecos}  sudo: ALL=(ALL) NOPASSWD:ALL\n  groups: users, admin\n{group}  ssh_authorized_keys:\n    - {key}"
    )))
}

/// Returns the text of the cloud-config `document` with `account` in its `users` list, replacing
/// any user of the same name.
fn add(document: &Document, account: &Account, is_group: bool) -> Result<String, Error> {
    let users = document.get(USERS);
    let is_list = users.is_some_and(Value::is_array);
    let mut entry = Some(account_item(account, is_group)?);
    let mut items = Vec::new();
    for (index, user) in as_list(users)?.iter().enumerate() {
        let names = names(user);
        if !names.contains(&account.name) {
            items.push(if is_list {
                Item::Kept(index)
            } else {
                Item::from_value(user)?
            });
            continue;
        }
        for name in names {
            items.extend(if name == account.name {
                entry.take()
            } else {
                Some(Item::from_value(&name.into())?)
            });
        }
    }
    items.extend(entry);
    Ok(document.set_list(USERS, items)?.to_text())
}

/// Converts a cloud-config's `users` value, which may be a list, a string or a mapping, to the
/// equivalent list. `None` (no such key) gives `["default"]`.
fn as_list(users: Option<&Value>) -> Result<Vec<Value>, Error> {
    Ok(match users {
        // Adding a `users` key replaces the image's list, so the default account must be named.
        None => vec!["default".into()],
        Some(Value::Array(users)) => users.clone(),
        Some(text @ Value::String(_)) => names(text).into_iter().map(Value::from).collect(),
        Some(Value::Object(by_name)) => {
            let user = |(name, settings): (&String, &Value)| match settings {
                Value::Object(settings) => Some(Ok(settings
                    .clone()
                    .into_iter()
                    .chain([("name".into(), name.as_str().into())])
                    .collect())),
                Value::Null | Value::Array(_) => Some(Err(Error::Input(format!(
                    "users.{name} must be a mapping, true or false"
                )))),
                _ => {
                    let text = settings.as_str().map_or_else(
                        || settings.to_string(),
                        |text| yaml::thaw(text).to_lowercase(),
                    );
                    ["true", "yes", "on", "1"]
                        .contains(&text.trim())
                        .then(|| Ok(name.as_str().into()))
                }
            };
            by_name.iter().filter_map(user).collect::<Result<_, _>>()?
        }
        Some(_) => Vec::new(),
    })
}

/// Returns the account names in one item of a cloud-config's `users`. The item may be a
/// comma-separated string, a nested list, or a mapping with a `name`.
fn names(user: &Value) -> Vec<String> {
    match user {
        Value::String(text) => text
            .split(',')
            .map(str::trim)
            .filter(|name| !name.is_empty())
            .map(String::from)
            .collect(),
        Value::Array(users) => users.iter().flat_map(names).collect(),
        _ => user["name"]
            .as_str()
            .map(|name| name.trim().into())
            .into_iter()
            .collect(),
    }
}
