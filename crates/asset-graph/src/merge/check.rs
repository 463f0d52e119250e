//! Refuses an edit that would stop a generated file from working.

use crate::{
    error::Result,
    merge::{format::Format, text},
};
use diagnostic::Diagnostic;

/// Fails if the user's edit `mine` has broken the file `generated`: it has git conflict markers, is
/// encrypted with sops, has lost a header that cloud-init needs, does not parse, or is a
/// cloud-config with several documents.
pub(crate) fn check_edit(path: &str, generated: &[u8], mine: &[u8]) -> Result<()> {
    let reset = format!(
        "or discard your edits with `{}`",
        crate::reset_command(path)
    );
    if let Some(conflict) = yaml::conflict_marker(mine)
        && yaml::conflict_marker(generated).is_none()
    {
        return Err(conflict.in_file(path).into());
    }
    if programs::sops::is_encrypted(mine) {
        let problem =
            "is a generated file that sops has encrypted, so the cluster could not read it";
        let fix = format!(
            "decrypt the file, {reset}. To keep a secret in git, put it in an encrypted manifest of your own"
        );
        return Err(Diagnostic::error(problem, fix).in_file(path).into());
    }
    if text::has_lost_its_header(generated, mine) {
        let problem = "no longer starts with #cloud-config, so cloud-init would ignore it";
        let fix = format!("make #cloud-config the first line, with no byte order mark, {reset}");
        return Err(Diagnostic::error(problem, fix).at(path, 1).into());
    }
    if text::has_lost_its_jinja(generated, mine) {
        let problem =
            "no longer starts with `## template: jinja`, so its expressions would not run";
        return Err(
            Diagnostic::error(problem, format!("restore that first line, {reset}"))
                .at(path, 1)
                .into(),
        );
    }
    let (Some(generated), Some(mine)) = (text::without_jinja(generated), text::without_jinja(mine))
    else {
        return Ok(());
    };
    let documents = Format::of_content(path, &generated)
        .parse(&mine)
        .map_err(|error| error.in_file(path))?;
    if documents.len() > 1 && text::is_cloud_config(&mine) {
        let problem =
            "has a second document, but cloud-init supports only one YAML document per file";
        return Err(
            Diagnostic::error(problem, format!("remove the `---` line, {reset}"))
                .in_file(path)
                .into(),
        );
    }
    Ok(())
}
