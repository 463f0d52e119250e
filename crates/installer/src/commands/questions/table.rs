//! The list of questions for each distribution.

use super::{
    answers::Answers,
    platforms::{self, Platform},
    question::{Question, certificate, choice, json_secret, list, number, password, ssh_key, text},
};
use crate::{commands::install_config::example_config, failure::Result};
use asset_graph::Diagnostic;
use install_config::{BootstrappingMethod, Field, Os};
use serde_json::{Value, json};
use std::path::Path;

const MACHINE_NETWORK: &str = "networking.machineNetwork[0].cidr";
const VIP: &str = "kubernetes.vip";
const ENDPOINT: &str = "kubernetes.endpoint";
const VERSION: &str = "kubernetes.version";
const WORKER_OS: &str = "compute[0].node.os";
const METHOD: &str = "compute[0].node.bootstrappingMethod";

/// An answer to the first question: a distribution, or OKD, which is OpenShift with another release.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Product {
    Openshift,
    Okd,
    Kubernetes,
    Eks,
    Aks,
}

impl Product {
    pub(super) const ALL: [Self; 5] = [
        Self::Openshift,
        Self::Okd,
        Self::Kubernetes,
        Self::Eks,
        Self::Aks,
    ];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Openshift => "openshift",
            Self::Okd => "okd",
            Self::Kubernetes => "kubernetes",
            Self::Eks => "eks",
            Self::Aks => "aks",
        }
    }

    /// Lists the platforms to choose from, each with its name. EKS and AKS have none.
    pub(super) fn platforms(self) -> Vec<(&'static str, &'static Platform)> {
        let is_supported = |platform: &&Platform| match self {
            Self::Openshift => true,
            Self::Okd => !platform.is_power,
            Self::Kubernetes => {
                Field::find(&format!("platform.{}", platform.name)).is_ok_and(|field| {
                    field.only_on.is_empty() || field.only_on.contains(&self.name())
                })
            }
            Self::Eks | Self::Aks => false,
        };
        let supported = platforms::ALL.iter().filter(is_supported);
        supported
            .map(|platform| (platform.name, platform))
            .collect()
    }
}

/// The questions for one distribution and platform, and the values that are not asked for.
#[derive(Default)]
pub(super) struct Form {
    pub(super) questions: Vec<Question>,
    /// Pairs of config path and value.
    pub(super) fixed: Vec<(String, Value)>,
    /// The cloud credentials that the platform requires, as a sentence for the user.
    pub(super) credentials: Option<&'static str>,
}

impl Form {
    /// Adds a question.
    pub(super) fn ask(&mut self, question: Question) {
        self.questions.push(question);
    }

    /// Sets a config field without a question.
    pub(super) fn set(&mut self, path: &str, value: impl Into<Value>) {
        self.fixed.push((path.into(), value.into()));
    }
}

/// Returns the questions for `product` on `platform`. `dir` is the install directory.
pub(super) fn form(product: Product, platform: Option<&Platform>, dir: &Path) -> Result<Form> {
    let mut form = Form::default();
    form.set("compute[0].name", "worker");
    if !matches!(product, Product::Openshift | Product::Okd) {
        form.set("distribution", product.name());
    }
    if let Some(platform) = platform {
        form.set("controlPlane.name", "master");
        form.set(&format!("platform.{}", platform.name), json!({}));
        if platform.is_power {
            form.set("controlPlane.architecture", "ppc64le");
            form.set("compute[0].architecture", "ppc64le");
        }
    }
    match (product, platform) {
        (Product::Kubernetes, Some(platform)) => kubernetes(&mut form, platform),
        (_, Some(platform)) => {
            let release = example_config(product.name(), dir)?.release;
            let version = release.map(|release| release.version).unwrap_or_default();
            let mut release = text("Release", "release").default(&version);
            if product == Product::Okd {
                release = release.checked_by(not_okd);
            }
            form.ask(release);
            openshift(&mut form, platform);
        }
        (Product::Eks, None) => eks(&mut form),
        (_, None) => aks(&mut form),
    }
    form.ask(ssh_key());
    if product == Product::Openshift {
        form.ask(
            json_secret("Pull secret", "pullSecret", "pull-secret.json")
                .help("You can download your pull secret from console.redhat.com/openshift."),
        );
    }
    Ok(form)
}

/// Returns an error if `release` is not the name of an OKD release.
fn not_okd(release: &str) -> Option<Diagnostic> {
    let fix = "enter the release's full tag, which has the form 4.21.0-okd-scos.11";
    (!release.contains("okd")).then(|| Diagnostic::error("the answer is not an OKD release", fix))
}

fn openshift(form: &mut Form, platform: &Platform) {
    let usual_network = platform.machine_network;
    form.ask(cluster_name());
    form.ask(base_domain());
    node_counts(form);
    form.ask(
        text("Machine network", MACHINE_NETWORK)
            .help("The network that the machines' IP addresses are in, in CIDR notation.")
            .default_from(move |answers| {
                let previous = answers.get(MACHINE_NETWORK).and_then(Value::as_str);
                Some(previous.unwrap_or(usual_network).into())
            }),
    );
    (platform.on_openshift)(form);
}

fn kubernetes(form: &mut Form, platform: &Platform) {
    form.ask(cluster_name());
    let systems = [Os::Flatcar, Os::FedoraCoreos, Os::Ubuntu, Os::Debian];
    form.ask(operating_system(&systems).also("controlPlane.node.os"));
    node_counts(form);
    if platform.supports_vip {
        form.ask(
            text("API VIP", VIP)
                .help("A virtual IP (VIP) for the API: an unused address on the machines' network.")
                .help("Leave it empty if you have a load balancer.")
                .optional(),
        );
    }
    form.ask(
        text("API endpoint", ENDPOINT)
            .help("The address of the API's load balancer, as HOST or HOST:PORT.")
            .help("Leave it empty to use api.NAME.BASEDOMAIN.")
            .optional()
            .when(|answers| answers.get(VIP).is_none()),
    );
    form.ask(base_domain().when(|answers| answers.get(VIP).or(answers.get(ENDPOINT)).is_none()));
    (platform.on_kubernetes)(form);
    // The default version depends on the operating system, and is known once the config is valid.
    form.ask(text("Kubernetes version", VERSION).default_from(default_version));
}

/// Returns the Kubernetes version that the config gets if it names none.
fn default_version(answers: &Answers) -> Option<String> {
    answers.load().ok()?.config?.kubernetes.version
}

fn eks(form: &mut Form) {
    let describe = |query: &str| {
        format!("Run: aws eks describe-cluster --name NAME --output text --query cluster.{query}")
    };
    // EKS allows capital letters and underscores in a cluster's name, and `metadata.name` does not.
    form.set("metadata.name", "nodes");
    form.ask(text("Name of the EKS cluster", "existingCluster.name"));
    form.ask(api_url().help(describe("endpoint")));
    form.ask(certificate_authority().help(describe("certificateAuthority.data")));
    form.ask(service_network().help(describe("kubernetesNetworkConfig.serviceIpv4Cidr")));
    form.ask(operating_system(&[
        Os::Al2023,
        Os::Bottlerocket,
        Os::Windows,
    ]));
}

fn aks(form: &mut Form) {
    use BootstrappingMethod::{UseArcMsiToMakeCSR, UseAzureMsiToMakeCSR, UseTLSBootstrapToken};
    let show = |query: &str| format!("Run: az aks show -g GROUP -n NAME -o tsv --query {query}");
    form.ask(cluster_name());
    form.ask(
        api_url().help("Copy `server` from the kubeconfig that `az aks get-credentials` writes."),
    );
    form.ask(
        certificate_authority().help("The kubeconfig has it as `certificate-authority-data`."),
    );
    form.ask(text("Kubernetes version", VERSION).help(show("currentKubernetesVersion")));
    form.ask(service_network().help(show("networkProfile.serviceCidr")));
    form.ask(operating_system(&[Os::Ubuntu, Os::Windows]));
    let methods = [
        UseAzureMsiToMakeCSR,
        UseArcMsiToMakeCSR,
        UseTLSBootstrapToken,
    ];
    form.ask(
        choice("Bootstrapping method", METHOD, &methods.map(|method| method.name())).help(
            "The kubelet authenticates with the managed identity of an Azure VM or of an Azure Arc\n\
             machine, or with a bootstrap token.",
        ),
    );
    form.ask(
        text(
            "Object ID of the managed identity",
            "compute[0].node.managedIdentity.objectID",
        )
        .help("For a VM, `az identity show` prints this ID as principalId.")
        .help("For an Azure Arc machine, `az connectedmachine show` does.")
        .when(|answers| !uses(answers, UseTLSBootstrapToken)),
    );
    form.ask(
        text(
            "Client ID of the managed identity",
            "compute[0].node.managedIdentity.clientID",
        )
        .help("Leave it empty for a system-assigned identity.")
        .optional()
        .when(|answers| uses(answers, UseAzureMsiToMakeCSR)),
    );
    form.ask(
        password(
            "Bootstrap token",
            "compute[0].node.bootstrapToken",
            "bootstrap-token",
        )
        .when(|answers| uses(answers, UseTLSBootstrapToken)),
    );
}

/// Returns whether the user has chosen `method` for the AKS nodes.
fn uses(answers: &Answers, method: BootstrappingMethod) -> bool {
    answers
        .get(METHOD)
        .is_some_and(|name| name == method.name())
}

fn cluster_name() -> Question {
    text("Cluster name", "metadata.name").default("demo")
}

fn base_domain() -> Question {
    text("Base domain", "baseDomain")
        .help("The DNS name of the API will be api.NAME.BASEDOMAIN.")
        .default("example.com")
}

fn node_counts(form: &mut Form) {
    form.ask(number("Number of control-plane nodes", "controlPlane.replicas").default("3"));
    form.ask(number("Number of workers", "compute[0].replicas").default("2"));
}

fn operating_system(systems: &[Os]) -> Question {
    let names = Vec::from_iter(systems.iter().map(|os| os.name()));
    choice("Operating system", WORKER_OS, &names)
}

fn api_url() -> Question {
    text("URL of the API server", "existingCluster.endpoint")
}

fn certificate_authority() -> Question {
    certificate("CA certificate", "existingCluster.certificateAuthority")
        .help("Enter the path of a PEM file, or paste the certificate as PEM or base64.")
}

fn service_network() -> Question {
    list("Service network", "networking.serviceNetwork")
}
