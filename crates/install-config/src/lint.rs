//! The names and explanations of every warning, and of every error that the config's `allow` field
//! can suppress.

use diagnostic::Diagnostic;

/// Declares the enum [`Lint`]. Each variant's doc comment is also the text that `installer explain
/// NAME` and the manual show for it.
macro_rules! lints {
    ($($(#[doc = $line:literal])+ $variant:ident = $name:literal,)*) => {
        /// A kind of warning. Its name never changes, since users' configs and scripts refer to it.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Lint {
            $($(#[doc = $line])+ $variant,)*
        }

        impl Lint {
            /// Every lint, sorted by name.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Returns the lint's name as written in the config's `allow` field, such as
            /// `unknown-key`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// Returns the text that says why the lint exists.
            pub fn explanation(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!($($line),+).trim_start(),)*
                }
            }
        }
    };
}

impl Lint {
    /// Returns the lint with this name.
    pub fn find(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|lint| lint.name() == name)
    }

    /// Returns the error with which a run fails if it has warnings and `--deny-warnings` is set.
    pub fn denied() -> Diagnostic {
        let fix = "fix each warning, or add its name to `allow` in the config";
        Diagnostic::error("there are warnings, and --deny-warnings is set", fix)
            .named("warnings-denied")
    }

    /// Returns an error with this lint's name, and no file or line yet. The caller must not report
    /// it if the config's `allow` lists this lint.
    pub fn error(self, problem: impl ToString, fix: impl ToString) -> Diagnostic {
        Diagnostic::error(problem, fix).named(self.name())
    }

    /// Returns a warning with this lint's name, and no file or line yet.
    pub fn warning(self, problem: impl ToString, fix: impl ToString) -> Diagnostic {
        Diagnostic::error(problem, fix).into_warning(self.name())
    }
}

lints! {
    /// A host has `addresses` but neither `interface` nor `mac`, so the addresses go to the first
    /// connected Ethernet interface. On a machine with several interfaces, that may be the wrong
    /// one. Set `interface` or `mac`.
    AddressOnAnyLink = "address-on-any-link",
    /// oc-mirror wrote an object that the cluster cannot accept during installation. The bootstrap
    /// would retry the object until it times out, so the object is left out. Apply it yourself
    /// after the installation.
    ApplyAfterInstall = "apply-after-install",
    /// One of OpenShift's bootstrap programs would fail on this setting, so the cluster would never
    /// start. Change the setting as the message says. This is an error. It is only a warning for a
    /// `bootstrap.ign` generated from a config with `bootstrapInPlace`, because openshift-install
    /// also writes that file.
    BootstrapWouldFail = "bootstrap-would-fail",
    /// A manifest sets a `serviceAccountIssuer`, but the signing key from `ccoctl` is missing. The
    /// cloud trusts only tokens signed with that key. Without it, the cluster generates its own
    /// key, and no operator can log in to the cloud. Copy the `tls/` directory from `ccoctl` into
    /// the install directory. This is an error when Ignition files are written with
    /// `credentialsMode: Manual` on AWS, Azure or GCP.
    BoundKeyMissing = "bound-key-missing",
    /// The CA that the cluster was created with expires within six months. The cluster stops
    /// working when its copy of the CA expires, and `installer create` renews the CA only in the
    /// generated files. Renew the CA in the cluster, following the distribution's own procedure.
    CaExpiring = "ca-expiring",
    /// `INSTALLER_NOW` is set, which overrides the current time for tests. Certificates generated
    /// with it may not be valid today. Unset the variable for a real cluster.
    ClockOverridden = "clock-overridden",
    /// A CNI's manifest gives pods addresses outside `networking.clusterNetwork`. kube-proxy then
    /// treats pod traffic as external, and some CNIs fail to start. Use the same network in both
    /// places. This is an error until the cluster is installed, and a warning afterwards.
    CniPoolOutside = "cni-pool-outside",
    /// The install directory already has a config. `installer create install-config` never
    /// overwrites a config, so the example or the questions had no effect. To start again, use
    /// another directory or move the config away.
    ConfigExists = "config-exists",
    /// The field still works, but openshift-install has replaced it with a newer field. Use the
    /// field that the message names.
    DeprecatedField = "deprecated-field",
    /// A `diskSetup` entry has no matching data disk in its pool, so nothing would be partitioned
    /// or mounted. Add the disk to the pool's `dataDisks`. This is an error on Azure and vSphere,
    /// the platforms that support `diskSetup`.
    DiskSetupIgnored = "disk-setup-ignored",
    /// You edited a pool's user-data file, but the pool's hosts each have their own file, which is
    /// generated from the config. Your edit would reach only machines that boot from the pool's
    /// file. Make the change in the pool's `node` section instead. This is an error.
    EditMissesHosts = "edit-misses-hosts",
    /// `installer diff --as-patches` left one of your edits out of the patches. A cluster created
    /// from those patches would not have that edit, so carry it over by hand.
    EditNotAPatch = "edit-not-a-patch",
    /// You edited a file that git ignores because it contains a secret. Other clones will not have
    /// your edit, and will generate different files. Make the change in the config, or back up the
    /// file.
    EditNotInGit = "edit-not-in-git",
    /// A generated file is empty. A power failure can cause this, so the file is not treated as an
    /// edit and is generated again. To leave a manifest out, delete its file.
    EmptyFile = "empty-file",
    /// A manifest file contains no objects, so it adds nothing to the cluster. A failed download or
    /// template often causes this. Restore the file's content, or delete the file. A file of zero
    /// bytes is an error, except on OpenShift.
    EmptyManifest = "empty-manifest",
    /// A file in `manifests/` is encrypted. On AKS you apply `manifests/` yourself, so nothing
    /// decrypts the file first. Move the file elsewhere, decrypt it with `sops decrypt FILE`, and
    /// apply the result with kubectl.
    EncryptedManifest = "encrypted-manifest",
    /// The first control-plane node, which runs `kubeadm init`, is no longer in `hosts`. No other
    /// host takes over that job, because doing so could create a second cluster with the same CAs.
    /// If the cluster exists, set `installed: true`. If it was never created, run `installer rotate
    /// --all`.
    FounderGone = "founder-gone",
    /// The field requires a feature gate that is disabled in this OpenShift release, so the API
    /// server would drop the field. Enable the gate with `featureSet`, or remove the field. This is
    /// an error.
    GatedField = "gated-field",
    /// A host's gateway is outside all of the host's networks, so it is configured with an on-link
    /// route. That is normal with a /32 address, but otherwise it is often a typo. Check the
    /// gateway and the prefix length of the address.
    GatewayOutsideNetwork = "gateway-outside-network",
    /// The install directory is in a git work tree, but git is not installed or failed to run. The
    /// installer therefore could not check that git ignores the secret files. Make sure that `git
    /// status` works in the directory.
    GitNotAsked = "git-not-asked",
    /// A Job or Pod in the manifests is a Helm hook that runs only on an upgrade, a rollback, a
    /// test or an uninstall. This is an error, because without Helm the cluster runs it
    /// immediately. Remove the object, or run `helm template` with `--no-hooks`.
    HelmHook = "helm-hook",
    /// One of your own git rules ignores `state/secrets.sops.json`, so clones will not have the
    /// cluster secrets. The file is encrypted so that it can be committed. Add it with `git add
    /// -f`, or back it up elsewhere.
    IdentityNotInGit = "identity-not-in-git",
    /// AKS's client for secure TLS bootstrapping gets its token through a user-assigned managed
    /// identity, whose client ID must be in `azure.json`. Set `node.managedIdentity.clientID`, or
    /// write your own `azure.json` on the node.
    IdentityWithoutClientId = "identity-without-client-id",
    /// The managed identity has no object ID in the config, so `manifests/` grants it no roles. A
    /// machine cannot join the cluster until its managed identity has the roles of a node. Set
    /// `managedIdentity.objectID`, or bind the roles yourself.
    IdentityWithoutRole = "identity-without-role",
    /// An environment variable is set that openshift-install reads but this installer ignores.
    /// Unset the variable. This is an error if the variable would have changed the generated files.
    IgnoredVariable = "ignored-variable",
    /// The OpenShift release has no boot image in the cluster's AWS region. The Machines therefore
    /// refer to a copy of the image, which openshift-install would create but this installer does
    /// not. Copy the AMI to the region, and set `platform.aws.defaultMachinePlatform.amiID`. This
    /// is an error when Ignition files are written, unless the installer is run as
    /// `openshift-install`.
    ImageNotInRegion = "image-not-in-region",
    /// An OpenShift release is stored in two repositories: one for the release image and one for
    /// its components. Only one of the two comes from your own registry, so the machines still need
    /// quay.io. Mirror both repositories. Allow this warning if the machines can reach quay.io, or
    /// if you built a release whose components are stored elsewhere.
    IncompleteMirror = "incomplete-mirror",
    /// An output in `delivery/` leaves out some machines, because the config does not list them or
    /// their addresses. Add the missing hosts or addresses. Until the cluster is installed, this is
    /// an error if `haproxy.cfg` is missing the bootstrap host or a control-plane host, or if the
    /// `live` or `ipxe` output cannot install a host. This warning also appears when a host's
    /// network may not be up in time to fetch its user-data.
    IncompleteOutput = "incomplete-output",
    /// A secret is written directly in the config or in a base config, so git is set to ignore that
    /// file. Replace the secret with a `{file://PATH}` or `{env://NAME}` reference. References do
    /// not work in a patch, so move that object to a sops-encrypted file in `extraManifests`. To
    /// commit the file with the secret in it, allow this warning.
    InlineSecret = "inline-secret",
    /// The config says that the cluster is installed, but the install directory does not have the
    /// cluster secrets. Newly generated keys would not work with that cluster. Restore `state/`, or
    /// pass the secrets file with `--secrets`. This is an error.
    InstalledWithoutIdentity = "installed-without-identity",
    /// An earlier run was interrupted while it was writing files. The next run finishes that work,
    /// and keeps any edits that you have made since.
    InterruptedRun = "interrupted-run",
    /// The kubelet or a control-plane component would not start or work with this flag in the
    /// cluster's Kubernetes version. Correct or remove the flag. This is an error. An unknown flag
    /// is only a warning if that Kubernetes version may have added it.
    InvalidFlag = "invalid-flag",
    /// kubeadm, the kubelet or kube-proxy would reject this value in its configuration, or the node
    /// cannot work with the value. Correct the value. This is an error.
    InvalidKubeadmConfig = "invalid-kubeadm-config",
    /// OpenShift's Machine Config Operator would reject this object, or would not apply it as
    /// written. Correct the object. This is an error.
    InvalidMachineConfig = "invalid-machine-config",
    /// The API server would reject this object or drop part of it. A rejected object is retried
    /// until the installation times out. Correct the object. This is an error. An unknown field is
    /// only a warning when the installer is run as `openshift-install`, or when the Kubernetes
    /// version is newer than the installer knows.
    InvalidObject = "invalid-object",
    /// The program that reads this user-data on the machine would reject it or drop part of it.
    /// This is an error. The check assumes a stock OS image, so allow it if your image has
    /// additional accounts or a newer version of that program. A non-breaking space or a curly
    /// quote in a shell command is only a warning.
    InvalidUserData = "invalid-user-data",
    /// The network lists, the virtual IPs (VIPs) and each host's addresses must all start with the
    /// same IP family. Otherwise the cluster's components disagree about a node's address. List the
    /// same family first everywhere. This is an error if the cluster could not start, and for
    /// OpenShift's VIPs.
    IpFamilyOrder = "ip-family-order",
    /// The signing key from `ccoctl` is missing from `tls/`, for example in a fresh clone. The copy
    /// in the secrets file is used instead, so the cluster still gets the key that the cloud
    /// trusts.
    KeyFromSecrets = "key-from-secrets",
    /// An edit or a patch in `kubeadm/` disagrees with the config. It either changes a value that
    /// other files take from the config, or removes a flag, label, taint or certificate name that
    /// the config or the OS requires. Make the change in the config instead. This is an error.
    /// Allow it if you changed the endpoint to another name for the same address.
    KubeadmDrift = "kubeadm-drift",
    /// kubeadm would ignore or overwrite a field, a document or a patch, so the cluster would start
    /// without it. Correct or remove it. This is an error. An unknown field is only a warning if
    /// the Kubernetes version is newer than the installer knows.
    KubeadmIgnores = "kubeadm-ignores",
    /// Merging your edits keeps your values, but loses some of your comments or formatting. Either
    /// a value that you commented on is no longer generated, or the change could not be made within
    /// your formatting. Your version of the file is saved in `state/backup/`; copy what you need
    /// from there.
    LayoutLost = "layout-lost",
    /// The platform could not create machines with this pool setting, and openshift-install rejects
    /// it. Correct the setting. This is an error whenever Machine objects are generated.
    MachineSetting = "machine-setting",
    /// This run changes manifests, kubeadm configs or user-data, but an installed cluster does not
    /// read those files again. On Kubernetes, run `installer apply` to make the change in the
    /// cluster; allow this warning in a pipeline that always does so. On OpenShift, make the change
    /// with `oc`.
    ManifestsNotApplied = "manifests-not-applied",
    /// The release image is named by a tag, so the bootstrap host asks each mirror for that tag. A
    /// mirror that was filled by digest does not have the tag, and the bootstrap host then waits
    /// forever. Run `installer pin` to name the image by its digest.
    MirroredTag = "mirrored-tag",
    /// The network has too few addresses for the cluster's nodes, pods or services. Use a larger
    /// network. This is an error. Allow it if your CNI divides the pod network in its own way.
    NetworkTooSmall = "network-too-small",
    /// The address of a machine, or of a server that the machines need, is inside the service
    /// network or the pod network, where it cannot be reached. Choose networks that do not overlap.
    /// This is an error. For an installed cluster it is a warning, because the networks can no
    /// longer be changed.
    NetworksOverlap = "networks-overlap",
    /// No MachineSets are generated, so the cluster will not create its own workers.
    /// openshift-install does generate them on this platform. Provision the workers yourself, or on
    /// a cloud set `machineAPI: true`.
    NoMachineSets = "no-machine-sets",
    /// OpenShift's images on quay.io require credentials. The config has neither those credentials
    /// nor a mirror that serves the release's components by digest. Add the credentials to
    /// `pullSecret`, or add a mirror. To use OKD, whose images are public, set `release` to an OKD
    /// release. This is an error.
    NoReleaseLogin = "no-release-login",
    /// The control plane connects to itself and to each node by IP address. If `NO_PROXY` does not
    /// cover those addresses, the connections go through the proxy. Add the nodes' network to
    /// `networking.machineNetwork`. This is an error for the control plane's own addresses, because
    /// `kubeadm init` would never finish. If the hosts are in too many networks to list, `NO_PROXY`
    /// gets wider networks instead, and other addresses in those networks also bypass the proxy.
    NodesBehindProxy = "nodes-behind-proxy",
    /// The field is newer than the OpenShift release that you are installing, so the cluster may
    /// ignore it. Remove the field, or set `release` to a later release.
    NotInRelease = "not-in-release",
    /// With `userProvisionedDNS`, the cluster resolves its own API names, and needs the addresses
    /// of the API load balancers to do so. Without them, the bootstrap fails immediately. Add the
    /// addresses to `platform-facts.yaml`, and run `installer create` before you boot.
    OwnDnsWithoutAddresses = "own-dns-without-addresses",
    /// A file in `node.userData` has the same path as a generated file, which would overwrite it.
    /// Give your file another path, or remove it. This is an error.
    OwnFileReplaced = "own-file-replaced",
    /// The cluster secrets or the cloud credentials are not available, for example in a fresh
    /// clone. The files that depend on them were not checked. For a full check, run the command
    /// where the secrets are available.
    PartlyChecked = "partly-checked",
    /// No generated object matches the patch's `target`, `kind` and `name`. Patches do not apply to
    /// files that you added yourself. Correct the patch, or set `optional: true` if it does not
    /// have to match. This is an error.
    PatchMatchesNothing = "patch-matches-nothing",
    /// A patch selects a MachineSet by the number in its file name, and this run would give that
    /// number to another zone. MachineSets are numbered in the order of their zones. Add new zones
    /// at the end of the list, or update the number in the patch. This is an error.
    PatchMoved = "patch-moved",
    /// The config still has the example's pull secret. The files can be generated, but no registry
    /// accepts that secret. Replace it with your own.
    PlaceholderPullSecret = "placeholder-pull-secret",
    /// The config or `platform-facts.yaml` still has a placeholder from an example, such as an ID,
    /// a password or a CA. The files can be generated, but will not work for a real cluster.
    /// Replace the placeholder with your own value.
    PlaceholderValue = "placeholder-value",
    /// The cluster secrets are encrypted, but an earlier unencrypted copy is still on this
    /// computer. Remove the copy as the message says.
    PlainSecretsLeft = "plain-secrets-left",
    /// openshift-install rejects this platform setting. The cluster may start, but the setting will
    /// not work as intended. Correct the setting. This is an error. A password from a file or a
    /// variable that starts or ends with a space or a tab is only a warning.
    PlatformSetting = "platform-setting",
    /// A network overlaps 10.88.0.0/16, which podman uses on every machine. While a container uses
    /// podman's network, other addresses in that range cannot be reached. Choose another network,
    /// or change podman's network with a MachineConfig.
    PodmanNetwork = "podman-network",
    /// A disconnected Power VS cluster needs private endpoints, routes and an NTP server.
    /// openshift-install adds them, but this installer does not. List the endpoints in
    /// `serviceEndpoints`, and add MachineConfigs for the routes and the NTP server to
    /// `openshift/`.
    PowervsDisconnected = "powervs-disconnected",
    /// The release image does not have the version or the architecture that the config asks for, so
    /// some machines may not boot. Make the config and the image agree. This is an error, and so is
    /// a manifest whose OS image stream differs from the config's. It is only a warning if an
    /// environment variable sets the image or the version, or if the installer's file name says OKD
    /// but the release is an OpenShift release.
    ReleaseMismatch = "release-mismatch",
    /// The installer does not support this OpenShift release. The bootstrap host runs programs from
    /// the release, and their flags change between releases, so the bootstrap may fail. Use one of
    /// the releases that the message lists. This is an error if the release is too old, unless the
    /// cluster is already installed.
    ReleaseNotServed = "release-not-served",
    /// An environment variable disabled a check in an earlier run. The lock file records the
    /// variable, so the check is still disabled. To enable the check, run once with the variable
    /// set to an empty value.
    RememberedOverride = "remembered-override",
    /// `installer status` or `installer diff` found a problem that would make `installer create`
    /// fail. Fix the problem that the message describes.
    RerunWouldFail = "rerun-would-fail",
    /// OpenShift does not accept addresses in 192.0.2.0/24 or 2001:db8::/32 for etcd, so the
    /// bootstrap would fail. Use another network. This is an error.
    ReservedNetwork = "reserved-network",
    /// Current OpenShift releases do not support this platform. Use platform `none` or `baremetal`
    /// instead.
    RetiredPlatform = "retired-platform",
    /// The CAs in `pki.folder` work, but a CA expires soon, or a private key is shared or is
    /// readable by other users. Restrict the key's permissions. Renew the CA or replace the key
    /// before you create a cluster. If a cluster already uses them, change them in the cluster
    /// first.
    RiskyPkiFolder = "risky-pki-folder",
    /// A manifest that contains a secret is missing, perhaps because git ignores it. Restore a
    /// generated manifest with `installer reset PATH`, or copy your own manifest from the checkout
    /// that has it. This is an error in a clone that is missing a manifest that you added, because
    /// the user-data generated there would be incomplete.
    SecretDeleted = "secret-deleted",
    /// git tracks a file that contains a secret, or would add the file. Make git ignore the file.
    /// If the file is tracked, also run `git rm --cached FILE`, and replace the secret if it was
    /// ever pushed. This is an error when new cluster secrets are generated. If you use git-crypt,
    /// allow this warning: your own git rules then decide about the files that you write.
    SecretInGit = "secret-in-git",
    /// In a dual-stack cluster, a host has addresses of only one IP family. Its node cannot route
    /// the other family for its pods. Give the host an address of each family.
    SingleStackHost = "single-stack-host",
    /// A file or directory was skipped. Only `.yaml`, `.yml` and `.json` files directly in a
    /// manifest directory are embedded in the user-data, and hidden files are not. Rename or move
    /// the file. Except on OpenShift, this is an error if the skipped file or directory contains
    /// manifests. An additional kubeadm config in `kubeadm/` is also an error. This warning also
    /// appears when a `.bu` file could not be compared with the `.yaml` file next to it.
    SkippedFile = "skipped-file",
    /// No SSH server is installed on Windows nodes, so `sshKey` gives no access to them. If you
    /// need SSH, set up OpenSSH in `preBootstrapCommands`.
    SshKeyNotOnWindows = "ssh-key-not-on-windows",
    /// The `cluster` section of `release.json` describes an earlier cluster. Run `installer pin
    /// --from-cluster` to update the section, or `installer pin` to remove it. This is an error if
    /// the running cluster's section is missing, because the files would go back to a CA that the
    /// cluster may have replaced.
    StaleClusterPin = "stale-cluster-pin",
    /// An EKS host has a static address, which overrides the network settings that nodeadm makes
    /// for the VPC CNI. EC2 also delivers traffic only to addresses that it has assigned. Set the
    /// instance's private address in EC2 instead.
    StaticAddressOnEks = "static-address-on-eks",
    /// The IDs of some IBM Cloud subnets are unknown, so `metadata.json` lists the subnets by name.
    /// `openshift-install destroy` finds subnets only by ID, and ignores names. Add the IDs to
    /// `platform-facts.yaml`.
    SubnetIdsUnknown = "subnet-ids-unknown",
    /// `installer create kubeconfig` was given a name that starts with `system:`. Such names are
    /// reserved for Kubernetes components. A certificate cannot be revoked, and no role binding can
    /// restrict `system:masters`. Choose another name. This is an error.
    SystemIdentity = "system-identity",
    /// Flatcar or Windows would download Kubernetes over plain HTTP. They verify each download
    /// against a checksum from the same site, so an attacker could replace both. Use an https URL.
    /// This is an error.
    UncheckedDownload = "unchecked-download",
    /// A kubelet that authenticates directly with its managed identity is not restricted to its own
    /// node, so one compromised machine can read every Secret. Use a `bootstrappingMethod` that
    /// creates a CSR.
    UnconfinedKubelet = "unconfined-kubelet",
    /// A host's `interface` looks like the name of a bond or a VLAN, but `node.network` does not
    /// declare it, so the host would have no address. Declare it under `bonds` or `vlans`. This is
    /// an error. It is only a warning if the host's image, user-data, files or kernel arguments may
    /// create the interface.
    UndeclaredLink = "undeclared-link",
    /// The key is not a config field, and may be misspelled. Correct or remove the key. This is an
    /// error. It is only a warning among openshift-install's own fields, as it is in
    /// openshift-install, and for a top-level key that starts with `x-` or a dot. `--strict` makes
    /// those errors too.
    UnknownKey = "unknown-key",
    /// An entry of `allow` is not the name of a warning in this installer version, so it silences
    /// nothing. Correct or remove the entry.
    UnknownLint = "unknown-lint",
    /// This installer version does not know that Kubernetes version, which may not exist or may
    /// need a newer container runtime. Check the version, or upgrade the installer.
    UnknownVersion = "unknown-version",
    /// A flag of a control-plane component names a file that is not mounted into the component's
    /// container. A component that cannot open the file does not start, and an audit log written
    /// outside a volume is lost. Add the file to `node.files`, or mount its directory with
    /// `extraVolumes`. For etcd, put the file under `/etc/kubernetes/pki/etcd`. This is an error.
    UnmountedFile = "unmounted-file",
    /// openshift-install rejects this cluster topology on this platform, so Red Hat has not tested
    /// it. This warning also appears when a MachineConfigPool is not based on a built-in pool.
    UnsupportedTopology = "unsupported-topology",
    /// No machine can use this address. It is the first or last address of a network, a loopback or
    /// multicast address, or already in use. Choose another address. This is an error.
    UnusableAddress = "unusable-address",
    /// An `auth` value in the pull secret is not USER:PASSWORD in base64, so podman and the Machine
    /// Config Operator cannot read the secret. Correct the value. This is an error.
    UnusablePullSecret = "unusable-pull-secret",
    /// A line of `sshKey` is not an SSH public key, so nobody can log in with it. Use the full
    /// content of a `.pub` file, one key per line. Several keys on one line are an error until the
    /// cluster is installed.
    UnusableSshKey = "unusable-ssh-key",
    /// The setting would have no effect. Remove it, or add what it depends on. This is an error in
    /// four cases: a `{file://}` or `{env://}` reference in a patch, which would not be expanded; a
    /// `node` setting that OpenShift would drop; AWS `serviceEndpoints` in a new kubeadm cluster;
    /// and a MachineConfig or similar object that applies to no pool.
    UnusedSetting = "unused-setting",
    /// A vCenter has no `thumbprint`, so the vSphere cloud controller manager would accept any
    /// certificate from it. Set `thumbprint` to the value that `govc about.cert -thumbprint`
    /// prints. This is an error.
    UnverifiedVcenter = "unverified-vcenter",
    /// A user-data file exceeds the platform's size limit even when compressed, or
    /// `delivery/live.ign` does not fit in the live ISO. Reduce the embedded manifests or files.
    /// This is an error. For a single-node cluster's file it is a warning, because the size is an
    /// estimate.
    UserDataTooLarge = "user-data-too-large",
    /// `installer cloud-init add-user` was given user-data with which cloud-init may not create the
    /// account as you expect. Check `users` in the result.
    UserNotAdded = "user-not-added",
    /// This Kubernetes version is end of life. It gets no more fixes, including security fixes, and
    /// its packages may no longer be signed. Use a later version.
    VersionEnded = "version-ended",
    /// `kubernetes.version` is not set, but nodes that join an existing cluster must match its
    /// version. A kubelet must not be newer than the cluster, and kubeadm joins only a cluster of
    /// its own or the previous minor version. Set the version that `kubectl version` shows. This is
    /// an error. It is only a warning if an earlier run already chose a version.
    VersionGuessed = "version-guessed",
    /// The pool's OS does not have a package that this Kubernetes version needs, so the pool's
    /// nodes may never join. Choose another version or OS. This is an error on Flatcar, which would
    /// wait forever for the download.
    VersionNotOnOs = "version-not-on-os",
    /// The virtual IP (VIP) may be unreachable. It moves between machines by VRRP and ARP, which
    /// work only within one layer 2 network. Choose an address on the control plane's network, or
    /// use a load balancer and set `kubernetes.endpoint`. This is an error on clouds whose networks
    /// support neither protocol.
    VipUnreachable = "vip-unreachable",
}
