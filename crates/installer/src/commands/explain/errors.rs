//! The explanations of the errors that `allow` does not apply to. Warnings and the other errors are
//! explained by [`Lint`](install_config::Lint).

/// Each error's name, as JSON output gives it, with its explanation. The list is sorted by name.
pub(crate) const ALL: &[(&str, &str)] = &[
    (
        "cluster-installed",
        "The cluster is already installed, and the change cannot be applied to a running cluster. Undo the change. To create a new cluster instead, set `installed: false` in the config.",
    ),
    (
        "conflict",
        "You edited a value in a generated file, and the generated value has changed too. Run `installer diff` to see both values. Then run `installer create` with `--prefer mine` or `--prefer generated`.",
    ),
    (
        "credentials",
        "The credentials for the cloud platform are missing, unreadable or incomplete. The message says where they are expected.",
    ),
    (
        "failure",
        "The command failed for a reason other than your input, such as a full disk or a missing permission. The exit status is 1.",
    ),
    (
        "identity",
        "The cluster secrets cannot be used safely. For example, the secrets file is missing, is damaged, or belongs to another cluster. Restore the file, or give its path with --secrets.",
    ),
    (
        "invalid-config",
        "A field of install-config.yaml is missing, has an invalid value, or contradicts another field. Run `installer explain FIELD` to see what the field accepts.",
    ),
    (
        "invalid-input",
        "An argument or an input file is invalid, and no more specific error name applies. The message gives the cause and the fix.",
    ),
    (
        "invalid-manifest",
        "A manifest that you added or edited cannot be read, or is not a valid Kubernetes object. Correct the file. For a generated file, `installer reset PATH` discards your edits.",
    ),
    (
        "invalid-patch",
        "An entry of `patches` in the config cannot be applied to the file that it targets. Compare the patch with the generated file.",
    ),
    (
        "invalid-pin",
        "release.json is damaged, or the cluster CAs in it have expired. Restore the file from git, or run `installer pin`. For a running cluster, add --from-cluster.",
    ),
    (
        "missing-secret",
        "A file that contains a secret is missing or cannot be decrypted. This is common in a new clone, because git ignores such files. Copy the file from the original directory, or provide your sops key.",
    ),
    (
        "syntax",
        "A file is not valid YAML or JSON. The message gives the line. Values in the quoted line are shown as `*` if they may be secret.",
    ),
    (
        "tracked-secret",
        "Git tracks a file that contains a secret, so the next commit would include the secret. Stop tracking the file with `git rm --cached FILE`.",
    ),
    (
        "warnings-denied",
        "There were warnings, and --deny-warnings is set. Fix each warning, or add its name to `allow` in the config.",
    ),
];
