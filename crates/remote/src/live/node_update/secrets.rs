//! Chooses the files of a node whose values an error must not quote. A component that cannot read a
//! file may print a part of it.

use cluster_assets::{
    Redactor,
    desired::{Part, UpdateFile},
    is_secret_on_node,
};

/// Returns `text` without what looks like a secret, and without the values in those of `files` that
/// hold the user's secrets. The patches and our own scripts are left out: they are private too, but
/// an error must be able to name a flag.
pub(super) fn hide(text: &str, files: &[UpdateFile]) -> String {
    let private = files.iter().filter(|file| {
        let may_hold_secrets = match file.part {
            Part::Files => true,
            Part::ControlPlane => !file.path.contains("/patches/"),
            _ => file.path == "/var/lib/kubelet/config.json",
        };
        may_hold_secrets && is_secret_on_node(file.mode, &file.content)
    });
    match Redactor::for_private_files(private.map(|file| &file.content[..])) {
        Ok(redactor) => redactor.redact(text),
        Err(error) => format!("the node's error is not shown: {error}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hides_the_values_of_private_files_only() {
        let file = |path: &str, mode, part, content: &str| UpdateFile {
            path: path.into(),
            mode,
            content: content.into(),
            part,
        };
        let files = [
            file(
                "/tokens.csv",
                0o600,
                Part::Files,
                "open-sesame,me\nserver: /a.crt",
            ),
            file("/policy", 0o644, Part::Files, "level: Metadata"),
            file(
                "/etc/installer/patches/etcd.yaml",
                0o600,
                Part::ControlPlane,
                "--no-such",
            ),
        ];
        assert_eq!(
            hide(
                "server: open-sesame /a.crt Metadata --no-such --client-secret=x",
                &files
            ),
            "server: (secret) /a.crt Metadata --no-such --client-secret=(secret)"
        );
    }
}
