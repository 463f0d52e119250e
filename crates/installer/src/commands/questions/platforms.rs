//! The list of questions for each platform.

use super::{
    question::{Question, choice, list, number, password, text},
    table::Form,
};

/// What is asked on one platform.
pub(super) struct Platform {
    /// The platform's key below `platform` in the config.
    pub(super) name: &'static str,
    /// The default answer for OpenShift's machine network.
    pub(super) machine_network: &'static str,
    /// Whether a virtual IP can move between the machines. Most clouds do not allow that.
    pub(super) supports_vip: bool,
    /// Whether the machines are IBM Power, for which OKD has no release.
    pub(super) is_power: bool,
    /// Adds the platform's questions for OpenShift and OKD.
    pub(super) on_openshift: fn(&mut Form),
    /// Adds the platform's questions for Kubernetes.
    pub(super) on_kubernetes: fn(&mut Form),
}

/// Every platform. The first is the default.
pub(super) static ALL: [Platform; 13] = [
    on_premises("none", nothing, nothing),
    cloud("aws", aws_openshift, aws),
    cloud("azure", azure_openshift, azure),
    on_premises("baremetal", baremetal, nothing),
    on_premises("external", external, external),
    cloud("gcp", gcp_openshift, gcp),
    cloud("ibmcloud", ibmcloud_openshift, ibmcloud),
    on_premises("nutanix", nutanix_openshift, nutanix),
    on_premises("openstack", openstack_openshift, openstack),
    on_premises("ovirt", ovirt, nothing),
    Platform {
        is_power: true,
        ..on_premises("powervc", powervc, nothing)
    },
    Platform {
        machine_network: "192.168.0.0/24",
        is_power: true,
        ..on_premises("powervs", powervs_openshift, powervs)
    },
    on_premises("vsphere", vsphere_openshift, vsphere),
];

const IBM_KEY: &str = "Set IC_API_KEY to an IBM Cloud API key before you generate the files.";
const CLOUDS_YAML: &str = "The cloud credentials are read from clouds.yaml, in the working \
    directory, ~/.config/openstack or /etc/openstack.";
const MANUAL: &str = "With credentialsMode Manual, create the components' credentials with ccoctl, \
    and add the Secrets to manifests/.";

const fn on_premises(
    name: &'static str,
    on_openshift: fn(&mut Form),
    on_kubernetes: fn(&mut Form),
) -> Platform {
    Platform {
        name,
        machine_network: "10.0.0.0/16",
        supports_vip: true,
        is_power: false,
        on_openshift,
        on_kubernetes,
    }
}

const fn cloud(
    name: &'static str,
    on_openshift: fn(&mut Form),
    on_kubernetes: fn(&mut Form),
) -> Platform {
    Platform {
        supports_vip: false,
        ..on_premises(name, on_openshift, on_kubernetes)
    }
}

fn nothing(_: &mut Form) {}

/// Asks for `credentialsMode`. `credentials` says what each of `modes` requires.
fn credentials_mode(form: &mut Form, modes: &[&'static str], credentials: &'static str) {
    form.ask(
        choice("Credentials mode", "credentialsMode", modes)
            .help("Manual keeps your cloud credentials out of the generated files.")
            .help("Any other mode copies your cloud credentials into the cluster."),
    );
    form.credentials = Some(credentials);
}

/// Returns the question for a virtual IP. If the address is outside the machine network, the network
/// is asked again too.
fn vip(prompt: &str, path: &str) -> Question {
    list(prompt, path).or_revisit("networking.machineNetwork")
}

fn api_vip(path: &str) -> Question {
    vip("API VIP", path).help("A virtual IP (VIP) is an unused address in the machine network.")
}

/// Asks for OpenShift's two virtual IPs, which are stored at the paths `api` and `ingress`.
fn vips(form: &mut Form, api: &str, ingress: &str) {
    form.ask(api_vip(api));
    form.ask(vip("Ingress VIP", ingress));
}

/// Asks for the two virtual IPs on a platform where the user's own load balancer can replace them.
fn optional_vips(form: &mut Form, api: &str, ingress: &str) {
    form.ask(
        api_vip(api)
            .help("Leave it empty if you have a load balancer.")
            .optional(),
    );
    let api = api.to_owned();
    form.ask(vip("Ingress VIP", ingress).when(move |answers| answers.get(&api).is_some()));
}

fn aws(form: &mut Form) {
    form.ask(text("Region", "platform.aws.region").default("us-east-1"));
}

fn aws_openshift(form: &mut Form) {
    aws(form);
    credentials_mode(
        form,
        &["Manual", "Mint", "Passthrough"],
        "With credentialsMode Manual, create the components' credentials with ccoctl, and add the \
         Secrets to manifests/. The other modes read AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, \
         or ~/.aws/credentials.",
    );
}

fn azure(form: &mut Form) {
    form.ask(text("Region", "platform.azure.region").default("eastus"));
    form.credentials = Some(
        "If platform-facts.yaml has no subscriptionID or tenantID, they are read from \
         ~/.azure/osServicePrincipal.json.",
    );
}

fn azure_openshift(form: &mut Form) {
    azure(form);
    form.ask(
        text(
            "Resource group of the base domain",
            "platform.azure.baseDomainResourceGroupName",
        )
        .help("Run: az network dns zone list -o table"),
    );
    credentials_mode(
        form,
        &["Manual", "Passthrough"],
        "With credentialsMode Manual, create the components' credentials with ccoctl, and add the \
         Secrets to manifests/. Passthrough reads ~/.azure/osServicePrincipal.json. So does Manual, \
         if platform-facts.yaml has no subscriptionID or tenantID.",
    );
}

fn baremetal(form: &mut Form) {
    vips(
        form,
        "platform.baremetal.apiVIPs",
        "platform.baremetal.ingressVIPs",
    );
}

fn external(form: &mut Form) {
    form.ask(
        text("Name of the provider", "platform.external.platformName")
            .help("The infrastructure provider whose integration you add, such as oci.")
            .optional(),
    );
    form.ask(
        text(
            "Cloud controller manager",
            "platform.external.cloudControllerManager",
        )
        .help("Enter External if you will add a cloud controller manager to manifests/.")
        .optional(),
    );
}

fn gcp(form: &mut Form) {
    form.ask(text("Project ID", "platform.gcp.projectID").help("Run: gcloud config get project"));
    form.ask(text("Region", "platform.gcp.region").default("us-central1"));
}

fn gcp_openshift(form: &mut Form) {
    gcp(form);
    credentials_mode(
        form,
        &["Manual", "Mint", "Passthrough"],
        "With credentialsMode Manual, create the components' credentials with ccoctl, and add the \
         Secrets to manifests/. The other modes read the service account key that \
         GOOGLE_APPLICATION_CREDENTIALS names.",
    );
}

fn ibmcloud(form: &mut Form) {
    form.ask(text("Region", "platform.ibmcloud.region").default("us-south"));
    form.credentials = Some(IBM_KEY);
}

fn ibmcloud_openshift(form: &mut Form) {
    ibmcloud(form);
    form.set("credentialsMode", "Manual");
    form.credentials = Some(MANUAL);
}

fn nutanix(form: &mut Form) {
    let at = |field: &str| format!("platform.nutanix.prismCentral.{field}");
    form.ask(text("Prism Central address", &at("endpoint.address")));
    form.ask(number("Prism Central port", &at("endpoint.port")).default("9440"));
    form.ask(text("Prism Central user", &at("username")));
    form.ask(password(
        "Prism Central password",
        &at("password"),
        "prism-password",
    ));
}

fn nutanix_openshift(form: &mut Form) {
    nutanix(form);
    let at = |field: &str| format!("platform.nutanix.{field}");
    form.ask(text("Prism Element name", &at("prismElements[0].name")));
    form.ask(
        text("Prism Element UUID", &at("prismElements[0].uuid")).help("Run: ncli cluster info"),
    );
    form.ask(text(
        "Prism Element address",
        &at("prismElements[0].endpoint.address"),
    ));
    form.ask(number("Prism Element port", &at("prismElements[0].endpoint.port")).default("9440"));
    form.ask(list("Subnet UUIDs", &at("subnetUUIDs")).help("Run: acli net.list"));
    optional_vips(form, &at("apiVIPs"), &at("ingressVIPs"));
    form.credentials = Some(MANUAL);
}

/// Asks which entry of `clouds.yaml` to use, and stores the answer at `path`.
fn clouds_entry(form: &mut Form, path: &str) {
    form.ask(
        text("Cloud name", path)
            .help("The name of an entry in your clouds.yaml.")
            // PowerVC's settings are checked as OpenStack's.
            .reported_as("platform.openstack.cloud")
            .default_from(|_| std::env::var("OS_CLOUD").ok().or(Some("openstack".into()))),
    );
    form.credentials = Some(CLOUDS_YAML);
}

fn openstack(form: &mut Form) {
    clouds_entry(form, "platform.openstack.cloud");
}

fn openstack_openshift(form: &mut Form) {
    openstack(form);
    form.ask(
        text("External network", "platform.openstack.externalNetwork")
            .help("Run: openstack network list --external")
            .optional(),
    );
}

fn ovirt(form: &mut Form) {
    form.ask(text(
        "oVirt cluster UUID",
        "platform.ovirt.ovirt_cluster_id",
    ));
    form.ask(text(
        "Storage domain UUID",
        "platform.ovirt.ovirt_storage_domain_id",
    ));
    vips(
        form,
        "platform.ovirt.api_vips",
        "platform.ovirt.ingress_vips",
    );
}

fn powervc(form: &mut Form) {
    clouds_entry(form, "platform.powervc.cloud");
}

fn powervs(form: &mut Form) {
    form.ask(text("Zone", "platform.powervs.zone").default("dal10"));
    form.ask(
        text("Resource group", "platform.powervs.powervsResourceGroup")
            .help("Run: ibmcloud resource groups")
            .default("Default"),
    );
    form.credentials = Some(IBM_KEY);
}

fn powervs_openshift(form: &mut Form) {
    powervs(form);
    form.set("credentialsMode", "Manual");
    form.credentials = Some(MANUAL);
}

/// Asks for the vCenter. On OpenShift, the failure domain repeats its server and datacenter.
fn vcenter(form: &mut Form, has_failure_domain: bool) {
    let at = |field: &str| format!("platform.vsphere.vcenters[0].{field}");
    let mut server = text("vCenter server", &at("server")).help("A host name or an IP address.");
    let mut datacenter = text("Datacenter", &at("datacenters[0]")).help("Run: govc find / -type d");
    if has_failure_domain {
        server = server.also(&failure_domain("server"));
        datacenter = datacenter.also(&failure_domain("topology.datacenter"));
    }
    form.ask(server);
    form.ask(text("vCenter user", &at("user")));
    form.ask(password(
        "vCenter password",
        &at("password"),
        "vcenter-password",
    ));
    form.ask(datacenter);
}

/// Returns the config path of a field of vSphere's first failure domain.
fn failure_domain(field: &str) -> String {
    format!("platform.vsphere.failureDomains[0].{field}")
}

fn vsphere(form: &mut Form) {
    vcenter(form, false);
    form.ask(
        text(
            "Certificate thumbprint",
            "platform.vsphere.vcenters[0].thumbprint",
        )
        .help("The cloud controller manager uses the thumbprint to verify the vCenter.")
        .help("Run: govc about.cert -thumbprint"),
    );
}

fn vsphere_openshift(form: &mut Form) {
    vcenter(form, true);
    // With one failure domain, no vSphere tags have to match these names.
    for field in ["name", "region", "zone"] {
        form.set(&failure_domain(field), "main");
    }
    form.ask(
        text(
            "Cluster path (computeCluster)",
            &failure_domain("topology.computeCluster"),
        )
        .help("A path such as /DATACENTER/host/CLUSTER. Run: govc find / -type c"),
    );
    form.ask(
        text("Datastore path", &failure_domain("topology.datastore"))
            .help("A path such as /DATACENTER/datastore/NAME. Run: govc find / -type s"),
    );
    form.ask(list("Networks", &failure_domain("topology.networks")).default("VM Network"));
    optional_vips(
        form,
        "platform.vsphere.apiVIPs",
        "platform.vsphere.ingressVIPs",
    );
}
