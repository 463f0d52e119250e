//! Finds the units that systemd refuses to load, and the lines of a unit that it ignores.

use crate::foundation::declare::node_file;
use std::{
    collections::{BTreeMap, HashMap},
    sync::LazyLock,
};
use user_data::{contents::Contents, problem::Problem, shape::misspelling_of};

/// The text files that user-data writes, by path.
pub(super) type Texts<'a> = BTreeMap<&'a str, &'a str>;

pub(super) const FOLDER: &str = "/etc/systemd/system/";
/// The extension of each type of unit, with the section that only that type has.
const TYPES: [(&str, &str); 9] = [
    ("automount", "Automount"),
    ("mount", "Mount"),
    ("path", "Path"),
    ("service", "Service"),
    ("slice", "Slice"),
    ("socket", "Socket"),
    ("swap", "Swap"),
    ("target", "Unit"),
    ("timer", "Timer"),
];
/// The settings that many working units have in a section in which systemd ignores them.
const HARMLESS: [&str; 4] = [
    "DefaultDependencies",
    "Description",
    "Documentation",
    "StartLimitIntervalSec",
];
/// The settings of a service that take one of a few words.
const CHOICES: [(&str, &str); 3] = [
    ("KillMode", "control-group mixed process none"),
    (
        "Restart",
        "no always on-success on-failure on-abnormal on-abort on-watchdog",
    ),
    (
        "Type",
        "simple exec forking oneshot dbus notify notify-reload idle",
    ),
];
/// Services of a node's image that have an `ExecStart`, and may have only one.
const DAEMONS: [&str; 6] = [
    "containerd.service",
    "crio.service",
    "docker.service",
    "keepalived.service",
    "kubelet.service",
    "sshd.service",
];

/// The sections that have each of systemd's settings, by the setting's name.
static SECTIONS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let table = node_file("systemd-settings.txt").unwrap_or_default();
    let mut sections = HashMap::new();
    for (names, settings) in table.split('[').filter_map(|group| group.split_once(']')) {
        sections.extend(settings.split_whitespace().map(|setting| (setting, names)));
    }
    sections
});

/// One `Key=value` of a unit file.
struct Setting<'a> {
    path: &'a str,
    line: usize,
    key: &'a str,
    /// The value, without the lines that continue it.
    value: &'a str,
}

impl Setting<'_> {
    fn problem(&self, text: &str, fix: impl ToString) -> Problem {
        Problem::in_file(self.path, format!("line {}: {text}", self.line), fix)
    }
}

/// A unit, as far as the user-data writes it.
#[derive(Default)]
struct Unit<'a> {
    /// The path of the unit's own file, or `None` if the user-data has only drop-ins for it.
    path: Option<&'a str>,
    /// The settings of the unit's file and then of its drop-ins.
    settings: Vec<Setting<'a>>,
}

/// Returns the problems in the units and drop-ins among `texts`, the text files of `contents`.
pub(super) fn problems(contents: &Contents, texts: &Texts) -> Vec<Problem> {
    let mut problems = Vec::new();
    let mut units: BTreeMap<&str, Unit> = BTreeMap::new();
    for (path, text) in texts {
        let Some(relative) = path.strip_prefix(FOLDER) else {
            continue;
        };
        let (name, drop_in) = relative.split_once(".d/").unwrap_or((relative, ""));
        let extension = name.rsplit('.').next().unwrap_or(name);
        let own_section = TYPES.iter().find(|(kind, _)| *kind == extension);
        // An empty file masks the unit.
        let Some((_, section)) = own_section.filter(|_| !name.contains('/') && !text.is_empty())
        else {
            continue;
        };
        let unit = units.entry(name).or_default();
        if drop_in.is_empty() {
            unit.path = Some(path);
        } else if !drop_in.ends_with(".conf") {
            if text.trim_start().starts_with('[') {
                let text = "does not end in .conf, so systemd would ignore it";
                problems.push(Problem::in_file(path, text, "rename it"));
            }
            continue;
        }
        unit.settings
            .extend(parse(path, text, section, &mut problems));
    }
    for (name, unit) in &units {
        // The content of some file of this unit may be unknown.
        let start = format!("{FOLDER}{name}");
        let paths = contents.files.range(start.clone()..).map(|(path, _)| path);
        let mut paths = paths.take_while(|path| path.starts_with(&start));
        if paths.all(|path| texts.contains_key(path.as_str())) {
            problems.extend(unit.problem(name));
        }
        let commands = unit.settings.iter();
        problems.extend(commands.filter_map(|setting| program_problem(setting, contents, texts)));
    }
    problems
}

/// Returns the settings of a unit file or drop-in, and adds a problem for each line that systemd
/// ignores. `own_section` is the section of the unit's type, such as `Service`.
fn parse<'a>(
    path: &'a str,
    text: &'a str,
    own_section: &str,
    problems: &mut Vec<Problem>,
) -> Vec<Setting<'a>> {
    let mut settings = Vec::new();
    let (mut section, mut is_continued) = (None, false);
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    for (line, text) in (1..)
        .zip(lines)
        .filter(|(_, text)| !text.starts_with(['#', ';']))
    {
        if std::mem::replace(&mut is_continued, text.ends_with('\\')) || text.is_empty() {
            continue;
        }
        let (key, value) = text.split_once('=').unwrap_or_default();
        let (key, value) = (key.trim(), value.trim());
        let setting = Setting {
            path,
            line,
            key,
            value,
        };
        let known = ["Unit", "Install", own_section];
        if let Some(name) = text
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'))
        {
            section = Some(name);
            if !known.contains(&name) && !name.starts_with("X-") {
                let text = "systemd ignores this section in this type of unit";
                problems.push(setting.problem(text, "correct its name"));
            }
        } else if key.is_empty() {
            let fix = "correct the line, or end the previous line with a backslash to continue it";
            problems.push(setting.problem("is neither [Section] nor Key=value", fix));
        } else if let Some(section) = section {
            if known.contains(&section) {
                problems.extend(setting_problem(&setting, section));
                settings.push(setting);
            }
        } else {
            let text = "systemd ignores a setting before the first section";
            problems.push(setting.problem(text, format!("put [{own_section}] above it")));
        }
    }
    settings
}

/// Returns a problem if a setting is misspelt, is in the wrong section, or has an unknown value.
/// Any other unknown setting may be one of a newer systemd.
fn setting_problem(setting: &Setting, section: &str) -> Option<Problem> {
    let Setting { key, value, .. } = *setting;
    let Some(sections) = SECTIONS.get(key) else {
        let meant = misspelling_of(key, SECTIONS.keys().copied())?;
        let text = "systemd ignores this unknown setting";
        return Some(setting.problem(text, format!("write {meant}")));
    };
    if !sections.split(' ').any(|name| name == section) && !HARMLESS.contains(&key) {
        let right = sections.split(' ').find(|name| *name == "Service");
        let right = right.or(sections.split(' ').next())?;
        let text = format!("systemd ignores {key} in [{section}]");
        return Some(setting.problem(&text, format!("move it to [{right}]")));
    }
    let (_, words) = CHOICES.iter().find(|(name, _)| *name == key)?;
    let is_known = value.is_empty() || words.split(' ').any(|word| word == value);
    (section == "Service" && !is_known).then(|| {
        let fix = format!(
            "use one of: {}. A comment must be on its own line",
            words.replace(' ', ", ")
        );
        setting.problem(&format!("systemd ignores this value of {key}"), fix)
    })
}

/// Returns a problem if `setting` is a command whose program systemd cannot start.
fn program_problem(setting: &Setting, contents: &Contents, texts: &Texts) -> Option<Problem> {
    let commands = [
        "ExecStart",
        "ExecStartPre",
        "ExecStartPost",
        "ExecStop",
        "ExecReload",
    ];
    // A failure of a command that starts with `-` is ignored.
    if !commands.contains(&setting.key) || setting.value.starts_with('-') {
        return None;
    }
    let program = setting.value.split_whitespace().next()?;
    let program = program.trim_start_matches(['@', '+', '!', ':', '"', '\'']);
    if program.contains('/') && !program.starts_with(['/', '%', '-', '|']) {
        let text = "systemd requires an absolute path for the program";
        return Some(setting.problem(text, "use the full path, without variables"));
    }
    let file = contents
        .files
        .get(program)
        .filter(|_| program.starts_with('/'))?;
    let may_get_mode = || {
        texts
            .values()
            .any(|text| text.contains("chmod") && text.contains(program))
    };
    (file.mode & 0o111 == 0 && !may_get_mode()).then(|| {
        let text = format!("is not executable, but {} runs it", setting.path);
        Problem::in_file(program, text, "set its mode to 0755")
    })
}

impl Unit<'_> {
    /// Returns the settings of `key` that count, which are those after the last empty one.
    fn all(&self, key: &str) -> Vec<&Setting<'_>> {
        let settings = self
            .settings
            .iter()
            .rev()
            .filter(|setting| setting.key == key);
        let mut settings = Vec::from_iter(settings.take_while(|setting| !setting.value.is_empty()));
        settings.reverse();
        settings
    }

    fn value(&self, key: &str) -> Option<&str> {
        Some(self.all(key).pop()?.value)
    }

    /// Returns a problem for which systemd would refuse to load the unit `name`.
    fn problem(&self, name: &str) -> Option<Problem> {
        let (stem, extension) = name.rsplit_once('.')?;
        let has = |key: &str| self.value(key).is_some();
        let has_trigger = self.settings.iter().any(|setting| {
            setting.key.starts_with("On") && SECTIONS.get(setting.key) == Some(&"Timer")
        });
        let (text, fix) = match extension {
            "service" if has("ExecStart") => return self.start_problem(name),
            "service" if !has("ExecStop") && !has("SuccessAction") => {
                ("has no ExecStart", "add one".into())
            }
            "timer" if !has_trigger => {
                ("has no trigger", "add a trigger such as OnCalendar=".into())
            }
            "mount" if !has("What") => ("has no What= setting", "add one".into()),
            "mount" | "automount" => {
                let wanted = escape_path(self.value("Where").filter(|path| !path.contains('%'))?);
                if wanted == stem {
                    return None;
                }
                (
                    "is not named after the path in its Where= setting",
                    format!("name it {wanted}.{extension}"),
                )
            }
            _ => return None,
        };
        let text = format!("{text}, so systemd would reject it");
        Some(Problem::in_file(self.path?, text, fix))
    }

    /// Returns a problem with how a service that has an `ExecStart` is started.
    fn start_problem(&self, name: &str) -> Option<Problem> {
        if self.value("Type") == Some("oneshot") {
            let restart = self.all("Restart").pop()?;
            return ["always", "on-success"].contains(&restart.value).then(|| {
                let text = "systemd rejects this Restart value with Type=oneshot";
                restart.problem(text, "use on-failure")
            });
        }
        if self.path.is_none() && !DAEMONS.contains(&name) {
            return None;
        }
        let is_reset = |setting: &Setting| setting.key == "ExecStart" && setting.value.is_empty();
        // A drop-in adds to the ExecStart of the image's unit, unless it clears that first.
        let inherits_exec_start = self.path.is_none() && !self.settings.iter().any(is_reset);
        let commands = self.all("ExecStart");
        let second = commands.get(usize::from(!inherits_exec_start))?;
        Some(second.problem(
            "systemd rejects a second ExecStart",
            "to replace the first command, add an empty ExecStart= before this line. To run both, \
             use Type=oneshot",
        ))
    }
}

/// Returns a path as it is written in the name of a mount unit, such as `var-lib-etcd`.
fn escape_path(path: &str) -> String {
    let parts = Vec::from_iter(path.split('/').filter(|part| !part.is_empty()));
    let mut name = String::new();
    for (index, byte) in parts.join("/").bytes().enumerate() {
        match byte {
            b'/' => name.push('-'),
            b'.' if index > 0 => name.push('.'),
            b':' | b'_' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => name.push(byte.into()),
            _ => name += &format!("\\x{byte:02x}"),
        }
    }
    if name.is_empty() { "-".into() } else { name }
}
