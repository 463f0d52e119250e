//! Finds and parses the `agent-config.yaml` beside the config.

use crate::{
    context::{AGENT_FILE_NAME, Context},
    loaded::Referenced,
    source::Source,
};
use diagnostic::Diagnostic;
use yaml::Tree;

/// File names under which people save `agent-config.yaml` by mistake.
const MISNAMED: [&str; 3] = [
    "agent-config.yml",
    "agent-config.yaml.txt",
    "agent_config.yaml",
];

/// Parses `agent-config.yaml`, and appends its text to `source`. Returns `None` if there is no such
/// file, and fails if there is only a misnamed one, whose hosts would be left out.
pub(super) fn parse(
    context: &Context,
    source: &mut Source,
) -> Result<Option<(Tree, Referenced)>, Box<Diagnostic>> {
    let shown = |name: &str| {
        let path = context.folder.join(name);
        path.strip_prefix(".").unwrap_or(&path).to_owned()
    };
    let error = |name: &str, problem: String, fix: &str| {
        Box::new(Diagnostic::error(problem, fix).in_file(shown(name).display()))
    };
    // A link that leads nowhere counts as a file, so that it is reported.
    let exists = |name: &str| context.folder.join(name).symlink_metadata().is_ok();
    if !exists(AGENT_FILE_NAME) {
        let fix = format!("rename it to {AGENT_FILE_NAME}, or move it elsewhere");
        return match MISNAMED.into_iter().find(|name| exists(name)) {
            Some(name) => Err(error(name, "is ignored because of its name".into(), &fix)),
            None => Ok(None),
        };
    }
    let path = context.folder.join(AGENT_FILE_NAME);
    let bytes = yaml::read_file(&path).map_err(|cause| {
        let problem = format!("cannot be read: {cause}");
        error(AGENT_FILE_NAME, problem, "correct the file, or remove it")
    })?;
    let tree = source.parse(&shown(AGENT_FILE_NAME), &bytes)?;
    if !matches!(tree.content, yaml::Content::Map(_)) {
        let problem = "is empty, or is not a YAML mapping".into();
        return Err(error(
            AGENT_FILE_NAME,
            problem,
            "correct the file, or remove it",
        ));
    }
    let file = Referenced {
        path,
        is_secret: false,
        is_base: true,
        is_encrypted: false,
        decrypted: None,
    };
    Ok(Some((tree, file)))
}
