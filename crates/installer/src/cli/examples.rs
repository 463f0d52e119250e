//! The examples of each command, for `--help`, the man pages and the reference.

/// One example of a command.
pub(crate) struct Example {
    /// The command in whose help the example appears, such as `create manifests`. It is empty for
    /// the top-level help.
    pub(crate) command: &'static str,
    /// What the example does.
    pub(crate) purpose: &'static str,
    /// The line to type in a shell.
    pub(crate) line: &'static str,
}

/// Returns the examples of `command`, such as `create manifests`.
pub(crate) fn of(command: &str) -> impl Iterator<Item = &'static Example> {
    ALL.iter().filter(move |example| example.command == command)
}

/// Lists examples, each as `COMMAND: PURPOSE, LINE;`.
macro_rules! examples {
    ($($command:literal: $purpose:literal, $line:literal;)*) => {
        &[$(Example { command: $command, purpose: $purpose, line: $line }),*]
    };
}

/// Every example, in the order in which the help shows them.
pub(super) const ALL: &[Example] = examples! {
    "": "Try the program with an example config",
        "installer create user-data --example kubernetes --dir demo";
    "": "Write your own config by answering questions",
        "installer create install-config";
    "": "Generate the files that machines boot from",
        "installer create user-data";
    "": "After you edit the config, see what would change",
        "installer diff";
    "create": "Write a config by answering questions",
        "installer create install-config";
    "create": "Generate the files that machines boot from",
        "installer create user-data";
    "create": "Update the generated files after you edit the config",
        "installer create";
    "create": "List the files that would change, and write nothing",
        "installer create --dry-run";
    "create install-config": "Answer questions about the cluster",
        "installer create install-config";
    "create install-config": "Start from an example, in a new directory",
        "installer create install-config --example openshift --dir prod";
    "create manifests": "Generate the manifests, so that you can edit them",
        "installer create manifests";
    "create ignition-configs": "Generate the Ignition configs for OpenShift",
        "installer create ignition-configs";
    "create ignition-configs": "Generate user-data, and keep your values where edits conflict",
        "installer create user-data --prefer mine";
    "create single-node-ignition-config": "Generate the Ignition config for a single-node live ISO",
        "installer create single-node-ignition-config";
    "create pki": "Write the CAs to the directory in the config's pki.folder",
        "installer create pki";
    "create pki": "Write the CAs to another directory",
        "installer create pki --path ../pki";
    "create kubeconfig": "Give a user access for 8 hours",
        "installer create kubeconfig --user alice --group dev > alice.kubeconfig";
    "reset": "Discard your edits to one file",
        "installer reset manifests/cluster-scheduler-02-config.yml";
    "reset": "Discard your edits to all generated files in a directory",
        "installer reset kubeadm";
    "import": "Keep the secrets and edits of an openshift-install directory",
        "installer import --dir prod";
    "validate": "Check the install directory, without writing anything",
        "installer validate";
    "validate": "In CI, fail on warnings too, and print JSON",
        "installer validate --deny-warnings --output json";
    "status": "List edited and stale files",
        "installer status";
    "status": "In CI, exit with status 9 if a file is stale",
        "installer status --exit-code";
    "status": "Also compare the files with the running cluster",
        "installer status --live";
    "diff": "Show your edits and all pending changes",
        "installer diff";
    "diff": "Show the changes to one file",
        "installer diff bootstrap.ign";
    "diff": "Print your edits as patches for the config",
        "installer diff --as-patches";
    "show": "List the files that a machine gets",
        "installer show bootstrap.ign";
    "show": "Print one of those files",
        "installer show hosts/worker-0.ign /etc/hostname";
    "show": "Print the config with its base configs and defaults merged in",
        "installer show config";
    "graph": "Draw the whole graph with Graphviz",
        "installer graph | dot -Tsvg > graph.svg";
    "graph": "Draw what one file is built from, for a Markdown page",
        "installer graph --file auth/kubeconfig -o mermaid";
    "rotate": "List what can be rotated, and when the certificates expire",
        "installer rotate --list";
    "rotate": "Replace one secret, and update the files that contain it",
        "installer rotate kubeadmin-password";
    "rotate": "Replace all secrets, to install a new cluster from the same config",
        "installer rotate --all";
    "encrypt": "Write state/secrets.sops.json, using the keys in your .sops.yaml",
        "installer encrypt";
    "pin": "Look up the release in the registry, and write release.json",
        "installer pin";
    "pin": "Before you add a host to an upgraded cluster",
        "installer pin --from-cluster";
    "coreos": "Print the download locations of the boot images",
        "installer coreos print-stream-json";
    "coreos print-stream-json": "Save the download locations of the boot images",
        "installer coreos print-stream-json > stream.json";
    "wait-for": "Wait for the control plane to start",
        "installer wait-for bootstrap-complete";
    "wait-for": "Wait until the cluster is ready to use",
        "installer wait-for install-complete";
    "wait-for bootstrap-complete": "Wait for at most 90 minutes",
        "installer wait-for bootstrap-complete --timeout 90m";
    "wait-for install-complete": "Wait, and let the hosts in the config join",
        "installer wait-for install-complete --admit";
    "admit": "Let the hosts in the config join the cluster",
        "installer admit";
    "admit": "Also let other machines join, for 30 minutes",
        "installer admit --any-host --timeout 30m";
    "gather": "Collect logs from the hosts in the config",
        "installer gather bootstrap";
    "gather bootstrap": "Collect logs from the hosts in the config",
        "installer gather bootstrap";
    "gather bootstrap": "Collect logs from machines that the config does not list",
        "installer gather bootstrap --bootstrap 192.0.2.9 --master 192.0.2.10";
    "apply": "Print what would change in the cluster",
        "installer apply --dry-run";
    "apply": "Update one host, without asking for confirmation",
        "installer apply --host worker-0 --yes";
    "etcd": "Back up etcd",
        "installer etcd snapshot backup.db";
    "etcd": "Restore the backup",
        "installer etcd restore backup.db";
    "etcd snapshot": "Back up etcd",
        "installer etcd snapshot backup.db";
    "etcd restore": "Restore a backup on all control-plane hosts",
        "installer etcd restore backup.db";
    "explain": "Describe a field and the fields directly below it",
        "installer explain networking";
    "explain": "Find a field by the last part of its path",
        "installer explain vip";
    "explain": "List all fields below a field",
        "installer explain --recursive compute.node";
    "explain": "Describe a warning",
        "installer explain unknown-key";
    "schema": "Update the schema that your editor checks the config against",
        "installer schema > install-config.schema.json";
    "cloud-init": "Add a user to existing user-data",
        "installer cloud-init add-user --name ops --ssh-key ops.pub user-data.yaml";
    "cloud-init add-user": "Add a user, and save the result",
        "installer cloud-init add-user --name ops --ssh-key ops.pub in.yaml > out.yaml";
    "completion": "Save the script for bash, to source it from ~/.bashrc",
        "installer completion bash > ~/.installer-completion.bash";
    "completion": "Enable completion in fish",
        "installer completion fish > ~/.config/fish/completions/installer.fish";
    "version": "Print the installer version and the release image",
        "installer version";
};
