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
        let fix = "mend each, or add its name to `allow` in the config";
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
    /// A host has addresses, and neither `interface` nor `mac`. The first Ethernet link that is
    /// connected then gets them. That is right on a machine with one.
    AddressOnAnyLink = "address-on-any-link",
    /// oc-mirror wrote this object, and the cluster cannot take it while it is installed. The
    /// bootstrap would retry it until it times out, so it is left out, for you to apply afterwards.
    ApplyAfterInstall = "apply-after-install",
    /// An error. One of OpenShift's bootstrap programs would stop at this setting, so the cluster
    /// would never come up. It is a warning for a `bootstrap.ign` from a config with
    /// `bootstrapInPlace`, which openshift-install writes too.
    BootstrapWouldFail = "bootstrap-would-fail",
    /// An error when Ignition files are written with `credentialsMode: Manual` on AWS, Azure or
    /// GCP. The cloud trusts the tokens that the key from `ccoctl` signs. Without it the cluster
    /// makes a key of its own, and no operator can log in to the cloud.
    BoundKeyMissing = "bound-key-missing",
    /// The CA that the cluster was founded with expires within half a year. A rerun renews it only in
    /// the files, and the cluster stops when its own copy expires.
    CaExpiring = "ca-expiring",
    /// `INSTALLER_NOW` replaces the clock, for tests. Certificates that are made under it may not
    /// be valid today.
    ClockOverridden = "clock-overridden",
    /// An error. A CNI's manifest gives pods addresses outside `networking.clusterNetwork`.
    /// kube-proxy then takes their traffic for foreign, and some CNIs refuse to start. It is a
    /// warning once the cluster runs.
    CniPoolOutside = "cni-pool-outside",
    /// `create install-config` never replaces a config, so the example or the questions had no
    /// effect.
    ConfigExists = "config-exists",
    /// The field still works, but openshift-install has a newer one for the same purpose.
    DeprecatedField = "deprecated-field",
    /// An error on Azure and vSphere, the platforms on which `diskSetup` works. An entry needs a
    /// data disk of its pool. Without one, nothing is partitioned or mounted.
    DiskSetupIgnored = "disk-setup-ignored",
    /// An error. A host's file is made from the config, and not from its pool's file. So an edit to
    /// the latter reaches only machines that boot from it.
    EditMissesHosts = "edit-misses-hosts",
    /// `diff --as-patches` has left out a change of yours, which the next cluster would then lack.
    EditNotAPatch = "edit-not-a-patch",
    /// Git ignores a file that holds a secret, so a colleague's clone lacks your edit to it and
    /// gives other files.
    EditNotInGit = "edit-not-in-git",
    /// A generated file is empty. That is what a power cut leaves, so it does not count as an edit.
    EmptyFile = "empty-file",
    /// The file holds no object, as when a download or a template has failed, so the cluster gets
    /// nothing from it. A file of zero bytes is an error, except on OpenShift.
    EmptyManifest = "empty-manifest",
    /// On AKS no machine ships `manifests/`, so nothing decrypts a file there before you apply it.
    EncryptedManifest = "encrypted-manifest",
    /// The host that founded the cluster has left the list. No other takes its part, since that
    /// could make a second cluster with the same CAs.
    FounderGone = "founder-gone",
    /// An error. The field needs a feature gate that is off in this release, so the API server
    /// would drop it.
    GatedField = "gated-field",
    /// A gateway outside the host's networks is reached by an on-link route. That is usual beside a /32
    /// address, and otherwise more often a typo.
    GatewayOutsideNetwork = "gateway-outside-network",
    /// The directory is in a git work tree, but git is missing or failed. So nothing has checked
    /// that it leaves the secrets out.
    GitNotAsked = "git-not-asked",
    /// A rule of your own has git ignore `state/secrets.sops.json`, so no clone has the identity.
    IdentityNotInGit = "identity-not-in-git",
    /// AKS's client for secure TLS bootstrapping gets its token as a user-assigned identity, which
    /// `azure.json` must name.
    IdentityWithoutClientId = "identity-without-client-id",
    /// A managed identity can join the cluster only once its object ID is bound to the roles of a
    /// node.
    IdentityWithoutRole = "identity-without-role",
    /// openshift-install reads this variable, and this program does not. It is an error if the
    /// variable would have changed the files.
    IgnoredVariable = "ignored-variable",
    /// An error when Ignition files are written, except under the name `openshift-install`. The
    /// release has no boot image in the cluster's AWS region, so the Machines name a copy that
    /// openshift-install would have made, and that nothing makes here.
    ImageNotInRegion = "image-not-in-region",
    /// A release is an image and its components, which are in two repositories. Only one of them
    /// comes from your own registry, so the machines still need quay.io for the other. Allow this if
    /// they can reach it, or if you have built a release whose components are elsewhere.
    IncompleteMirror = "incomplete-mirror",
    /// An output in delivery/ lacks machines, since the config does not list them or their
    /// addresses. Until the cluster is installed, it is an error if `haproxy.cfg` lacks the
    /// bootstrap host or a part of the control plane, or if `live` or `ipxe` cannot install a host.
    /// It is also the warning for a host that may not get its network in time to fetch its file.
    IncompleteOutput = "incomplete-output",
    /// A secret is written in the config or in a base, so git ignores that file. Allow this to have
    /// it committed.
    InlineSecret = "inline-secret",
    /// An error. The config says that the cluster exists, but this directory lacks its keys. New keys
    /// would open nothing.
    InstalledWithoutIdentity = "installed-without-identity",
    /// A run was killed while it wrote. The next one completes its work, and keeps any edit made
    /// since.
    InterruptedRun = "interrupted-run",
    /// An error. The kubelet or a control-plane program does not start or work with this flag, in the
    /// cluster's version of Kubernetes. An unknown name is a warning if that version may have added it.
    InvalidFlag = "invalid-flag",
    /// An error. kubeadm, the kubelet or kube-proxy refuses this value of its configuration, or the node
    /// cannot work with it.
    InvalidKubeadmConfig = "invalid-kubeadm-config",
    /// An error. OpenShift's machine config operator refuses this object, or does not apply it as
    /// it is written.
    InvalidMachineConfig = "invalid-machine-config",
    /// An error. The API server refuses this object or drops a part of it. An install retries a
    /// refused object until it times out. An unknown field is only a warning under the name
    /// `openshift-install`, and in a version of Kubernetes that is newer than this program's table
    /// of fields.
    InvalidObject = "invalid-object",
    /// An error. The program that reads this user-data on the node refuses it, or drops a part of
    /// it. The rules know the stock images, so allow this for an image that has further accounts,
    /// or a newer version of that program.
    InvalidUserData = "invalid-user-data",
    /// The lists of networks, the virtual addresses and a host's addresses must start with the same
    /// IP family, or the components disagree on a node's address. It is an error where no cluster
    /// can come of it, and for OpenShift's virtual addresses.
    IpFamilyOrder = "ip-family-order",
    /// The key that `ccoctl` made is no longer in `tls/`, as in a clone. The secrets file has kept
    /// a copy, so the cluster still gets the key that the cloud trusts.
    KeyFromSecrets = "key-from-secrets",
    /// An error. An edit or a patch in `kubeadm/` changes a value that other files take from the config,
    /// or removes a flag, label, taint or certificate name that the config or the OS needs. Allow it
    /// for an endpoint that is another name of the same address.
    KubeadmDrift = "kubeadm-drift",
    /// An error. kubeadm would pass over or replace a field, a document or a patch, and the cluster
    /// would come up without it. An unknown field is a warning if Kubernetes is newer than this
    /// release knows.
    KubeadmIgnores = "kubeadm-ignores",
    /// The generator has removed a value that had your comment on it, or its change could not be
    /// made inside your text. Your version goes to `state/backup/`.
    LayoutLost = "layout-lost",
    /// openshift-install refuses this setting of a pool's machines, since the platform could not
    /// make them. It is an error whenever Machines are written.
    MachineSetting = "machine-setting",
    /// The run changes manifests, kubeadm's configs or user-data, and an installed cluster does not
    /// read those files again. On Kubernetes, `installer apply` makes the change; allow this in a
    /// pipeline that always runs it. On OpenShift, make the change with `oc`.
    ManifestsNotApplied = "manifests-not-applied",
    /// The bootstrap host asks each mirror for the release's tag. A mirror that was filled by
    /// digest lacks it, and the host then waits for ever.
    MirroredTag = "mirrored-tag",
    /// An error. The network has too few addresses for the cluster's nodes, pods or services. It
    /// can be allowed for a CNI that divides the pod network in its own way.
    NetworkTooSmall = "network-too-small",
    /// An error. The address of a machine, or of a server that the machines need, is in the network
    /// of the services or the pods, where it is out of reach. For an installed cluster it is a
    /// warning, since the network cannot change.
    NetworksOverlap = "networks-overlap",
    /// On this platform openshift-install writes MachineSets, from which the cluster makes its
    /// workers. Without them, no worker appears by itself.
    NoMachineSets = "no-machine-sets",
    /// An error. OpenShift's images at quay.io need a login, and the config has neither that nor a
    /// mirror that serves the release's components by digest. OKD's images are public, but must be
    /// asked for in `release`.
    NoReleaseLogin = "no-release-login",
    /// The control plane calls each node, and itself, by address. Unless `NO_PROXY` covers those,
    /// it asks the proxy. It is an error for the control plane's own addresses, since `kubeadm
    /// init` then never finishes. If the hosts are in too many networks to list, `NO_PROXY` names
    /// wider ones, and other addresses in those bypass the proxy too.
    NodesBehindProxy = "nodes-behind-proxy",
    /// The field is newer than the release that the files are for, so the cluster may pass it over.
    NotInRelease = "not-in-release",
    /// With `userProvisionedDNS`, the cluster answers for its API's names itself. Without the load
    /// balancers' addresses, the bootstrap host stops at once.
    OwnDnsWithoutAddresses = "own-dns-without-addresses",
    /// An error. A file of `node.userData` has the path of one that is generated, and the generated
    /// one would replace it.
    OwnFileReplaced = "own-file-replaced",
    /// The secrets or the cloud's credentials are absent, as in a fresh clone. What is made from
    /// them was not checked.
    PartlyChecked = "partly-checked",
    /// An error. A patch's target, kind and name fit no generated object. Files that you have added
    /// to the folders yourself are not patched. A patch that need not match has `optional: true`.
    PatchMatchesNothing = "patch-matches-nothing",
    /// An error. MachineSets are numbered in the order of their zones, and this run would make a
    /// patch to one file change another zone. A zone that is added at the end moves no other.
    PatchMoved = "patch-moved",
    /// The example's pull secret lets the files be made, but no registry accepts it.
    PlaceholderPullSecret = "placeholder-pull-secret",
    /// A made-up value of an example, such as an ID, a password or a CA, is still in the config or
    /// in `platform-facts.yaml`. The files can be made, but no real cluster works with them.
    PlaceholderValue = "placeholder-value",
    /// The identity is encrypted now, but an earlier copy in plain text is still on this machine.
    PlainSecretsLeft = "plain-secrets-left",
    /// An error. openshift-install refuses this setting of the platform. The cluster may come up,
    /// but the setting will not do what it says.
    PlatformSetting = "platform-setting",
    /// podman's own network on each machine is 10.88.0.0/16. While a container uses it, other
    /// addresses in that range are out of reach.
    PodmanNetwork = "podman-network",
    /// A disconnected Power VS cluster needs private endpoints, routes and a time server, which
    /// openshift-install adds and this program does not.
    PowervsDisconnected = "powervs-disconnected",
    /// An error. The release image is not of the version or the architecture that the config names,
    /// so some machines may not boot. It is a warning if an environment variable names the image or
    /// the version, or if the program's file name says OKD and the release is OpenShift's. It is also
    /// the error for a manifest with another OS image stream than the config's.
    ReleaseMismatch = "release-mismatch",
    /// The bootstrap host runs the release's own programs, whose flags change between releases.
    /// This release's are not known. It is an error for a release that is too old, unless the
    /// cluster is installed.
    ReleaseNotServed = "release-not-served",
    /// A variable of an earlier run is remembered in the lock, and still turns a check off.
    RememberedOverride = "remembered-override",
    /// `status` and `diff` found something at which `create` would stop.
    RerunWouldFail = "rerun-would-fail",
    /// An error. OpenShift takes no address in 192.0.2.0/24 or 2001:db8::/32 for etcd, so the
    /// bootstrap stops.
    ReservedNetwork = "reserved-network",
    /// Current OpenShift releases do not support the platform.
    RetiredPlatform = "retired-platform",
    /// The CAs in `pki.folder` work, but one is near its end, or a key is shared or readable by
    /// others.
    RiskyPkiFolder = "risky-pki-folder",
    /// A manifest that holds a secret is gone, perhaps because git ignores it. It is an error in a
    /// clone that lacks one of your own, since its files would ship less than your colleague's.
    SecretDeleted = "secret-deleted",
    /// git tracks a file that holds a secret, or would add it. An error for a new identity. Allow
    /// this with git-crypt: the files that you write are then left to your own rules.
    SecretInGit = "secret-in-git",
    /// A node gets an address of both families only if its host has both. Without one, it cannot
    /// route that family for its pods.
    SingleStackHost = "single-stack-host",
    /// Only visible `.yaml`, `.yml` and `.json` files directly in a manifest folder are shipped. A
    /// skipped file or folder that holds manifests is an error, except on OpenShift, and so is a
    /// further config for kubeadm in `kubeadm/`. It is also the warning for a `.bu` file that could
    /// not be compared with the `.yaml` beside it.
    SkippedFile = "skipped-file",
    /// Windows nodes get no SSH server, so the key gives no access to them.
    SshKeyNotOnWindows = "ssh-key-not-on-windows",
    /// The `cluster` section of `release.json`, which `pin --from-cluster` writes, is of an earlier
    /// cluster. It is an error if the running cluster's section has gone, since the files would go
    /// back to a CA that the cluster may have replaced.
    StaleClusterPin = "stale-cluster-pin",
    /// EC2 delivers only to the addresses that it has assigned, and nodeadm sets the links up for the VPC
    /// CNI. A static address overrides that.
    StaticAddressOnEks = "static-address-on-eks",
    /// `openshift-install destroy` finds IBM Cloud's subnets by the IDs in `metadata.json`, and
    /// passes over names.
    SubnetIdsUnknown = "subnet-ids-unknown",
    /// An error of `create kubeconfig`. Names that start with `system:` belong to Kubernetes' own
    /// components. A certificate cannot be revoked, and no role binding limits `system:masters`.
    SystemIdentity = "system-identity",
    /// An error. Flatcar and Windows check each download against a checksum from the same site, which
    /// protects nothing over plain http.
    UncheckedDownload = "unchecked-download",
    /// A kubelet that uses its managed identity directly is not confined to its own node, so one
    /// taken machine can read every Secret.
    UnconfinedKubelet = "unconfined-kubelet",
    /// An error. A host's `interface` is named like a bond or a VLAN that `node.network` does not
    /// declare, so the host would have no address. It is a warning if the host's image, user-data,
    /// files or kernel arguments may make that link.
    UndeclaredLink = "undeclared-link",
    /// An error. The key is no field of the config, and is often a misspelling. Among
    /// openshift-install's own fields it is a warning, as in that program, and so is a top-level
    /// key that starts with `x-` or a dot. `--strict` makes those errors too.
    UnknownKey = "unknown-key",
    /// An entry of `allow` names no warning of this release, so it silences nothing.
    UnknownLint = "unknown-lint",
    /// This release has no facts on that version of Kubernetes, which may not exist or may need a
    /// newer container runtime.
    UnknownVersion = "unknown-version",
    /// An error. The control plane runs in containers, which see only the folders that are mounted. A
    /// server that cannot open a file of its flags does not start, and an audit log outside a volume
    /// is lost.
    UnmountedFile = "unmounted-file",
    /// openshift-install refuses this shape of cluster on this platform, so Red Hat has not tested
    /// it. Or a MachineConfigPool does not build on a built-in one.
    UnsupportedTopology = "unsupported-topology",
    /// An error. No machine can use this address: it is a network's first or last, a loopback or
    /// multicast address, or already taken.
    UnusableAddress = "unusable-address",
    /// An error. An `auth` of the pull secret is not USER:PASSWORD in base64. podman and the
    /// machine config operator then fail to read the secret.
    UnusablePullSecret = "unusable-pull-secret",
    /// A line of `sshKey` is no public key, so nobody can log in with it.
    UnusableSshKey = "unusable-ssh-key",
    /// The setting would have no effect. It is an error for a reference in a patch, which would be
    /// shipped as text, for a `node` setting that OpenShift would drop, for AWS's `serviceEndpoints`
    /// in a new kubeadm cluster, and for a MachineConfig or the like that reaches no pool.
    UnusedSetting = "unused-setting",
    /// An error. Without a thumbprint, vSphere's controller manager accepts any certificate from the
    /// vCenter.
    UnverifiedVcenter = "unverified-vcenter",
    /// An error if the platform would refuse a file of user-data, even compressed, or if
    /// `delivery/live.ign` does not fit in the live ISO. For a single node's own file the size is an
    /// estimate, so it is a warning.
    UserDataTooLarge = "user-data-too-large",
    /// `cloud-init add-user` found user-data in which cloud-init may not make the account as you
    /// expect.
    UserNotAdded = "user-not-added",
    /// The version of Kubernetes gets no more fixes, not even for security, and its packages may no
    /// longer be signed.
    VersionEnded = "version-ended",
    /// An error. Nodes that join a cluster need its version: a kubelet may not be newer, and
    /// kubeadm joins only a cluster of its own or the previous minor version. It is a warning if an
    /// earlier run has chosen a version.
    VersionGuessed = "version-guessed",
    /// The pool's OS lacks a package that this version of Kubernetes needs, so its nodes may never
    /// join. It is an error on Flatcar, which would wait for ever for the download.
    VersionNotOnOs = "version-not-on-os",
    /// The VIP moves by VRRP and ARP, which work only among machines on one link. It is an error on
    /// the clouds whose networks have neither.
    VipUnreachable = "vip-unreachable",
}
