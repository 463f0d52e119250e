"""Tests of what the installer does only in a terminal: the questions of `create install-config`, and colour."""

import json
import os
import re
import shutil
import signal
import termios

import pexpect
import pytest
import yaml
from conftest import INSTALLER, REPOSITORY, run

HOME = REPOSITORY / "testdata/snapshots/home"
PASSWORD = "made-up: #pass word "
PULL_SECRET = '{"auths":{"quay.io":{"auth":"bWU6aHVudGVyMg=="}}}'
GUID = "3f2504e0-4f89-41d3-9a0c-0305e82c3301"
# The answers to the questions that have no default, by the start of the prompt.
ANSWERS = {
    "API VIP (": "10.0.0.5",
    "Bootstrap token": "abcdef.0123456789abcdef",
    "CA certificate": "ca.crt",
    "Certificate thumbprint": ":".join(["AB"] * 20),
    "Cloud name": "plain",
    "Cluster path": "/dc1/host/c1",
    "Datacenter": "dc1",
    "Datastore": "/dc1/datastore/d1",
    "External network": "public",
    "Ingress VIP": "10.0.0.6",
    "Kubernetes version:": "1.35",
    "Name of the EKS cluster": "My_Cluster",
    "Object ID": GUID,
    "Prism Central address": "prism.test",
    "Prism Central password": PASSWORD,
    "Prism Central user": "admin",
    "Prism Element UUID": GUID,
    "Prism Element address": "element.test",
    "Prism Element name": "main",
    "Project ID": "project-1",
    "Pull secret": PULL_SECRET,
    "Resource group of": "dns",
    "Service network": "10.100.0.0/16",
    "Storage domain UUID": GUID,
    "Subnet UUIDs": GUID,
    "URL of the API server": "https://api.test",
    "accountID": "0123456789abcdef0123456789abcdef",
    "cisInstanceCRN": "crn:v1:bluemix:public:internet-svcs:global:a/1:2::",
    "dnsZoneID": "12345",
    "externalNetworkID": GUID,
    "oVirt cluster UUID": GUID,
    "publicZone:": "zone-1",
    "publicZoneID": "Z123",
    "subscriptionID": GUID,
    "tenantID": GUID,
    "vCenter password": PASSWORD,
    "vCenter server": "vcenter.test",
    "vCenter user": "admin@vsphere.local",
    "zones": "us-south-1, us-south-2, us-south-3",
}
EVERYWHERE = ["none", "aws", "azure", "external", "gcp", "ibmcloud", "nutanix", "openstack", "vsphere"]
PLATFORMS = {
    "openshift": [*EVERYWHERE, "baremetal", "ovirt", "powervc", "powervs"],
    "okd": [*EVERYWHERE, "baremetal", "ovirt"],
    "kubernetes": [*EVERYWHERE, "powervs"],
}


class User:
    """A user with a home directory, an SSH key and an install directory."""

    def __init__(self, home):
        self.dir = home / "cluster"
        self.dir.mkdir()
        (home / ".ssh").mkdir()
        shutil.copy(HOME / "id.pub", home / ".ssh/id_ed25519.pub")
        for name in ["ca.crt", "clouds.yaml", "secure.yaml"]:
            shutil.copy(HOME / name, self.dir)
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(home), "NO_COLOR": "1"}
        self.transcript = ""

    def start(self, *arguments, cwd=None):
        command = ["create", "install-config", *arguments]
        terminal = pexpect.spawn(
            INSTALLER, command, cwd=cwd or self.dir, env=self.environment, encoding="utf-8", timeout=20
        )
        terminal.delaybeforesend = None
        return terminal

    def answer(self, answers, *arguments, cwd=None, status=0):
        """Answers every question. A list gives one answer each time, and other questions get their default."""
        terminal = self.start(*arguments, cwd=cwd)
        while terminal.expect([r"\n(?!error|Run| help)([^\n]*): $", pexpect.EOF]) == 0:
            prompt = terminal.after[1:]
            self.transcript += terminal.before + terminal.after
            known = [*answers.items(), *ANSWERS.items()]
            answer = next((answer for start, answer in known if prompt.startswith(start)), "")
            terminal.sendline(answer.pop(0) if isinstance(answer, list) else answer)
        self.transcript += terminal.before
        assert terminal.wait() == status, self.transcript
        terminal.ptyproc.delayafterclose = 0
        terminal.close()
        return yaml.safe_load((self.dir / "install-config.yaml").read_text())

    def run(self, *arguments):
        return run(INSTALLER, *arguments, "--strict", cwd=self.dir, env=self.environment)


@pytest.fixture
def user(tmp_path):
    return User(tmp_path)


@pytest.fixture(scope="module")
def openshift_secrets(tmp_path_factory):
    """Returns the secrets file of a cluster with the default name, which saves generating RSA keys for each platform."""
    directory = tmp_path_factory.mktemp("secrets")
    run(INSTALLER, "create", "ignition-configs", "--example", "openshift", cwd=directory)
    return directory / "state/secrets.json"


@pytest.mark.parametrize(("product", "platform"), [(name, each) for name in PLATFORMS for each in PLATFORMS[name]])
def test_the_answers_generate_every_file_on_every_platform(user, openshift_secrets, tmp_path, product, platform):
    config = user.answer({"Distribution": product, "Platform": platform})
    assert list(config["platform"]) == [platform]
    offered = re.search(r"Platform \((.*?)\)", user.transcript)[1].split(", ")
    assert sorted(offered) == sorted(PLATFORMS[product])
    assert "error:" not in user.transcript
    assert ("Pull secret" in user.transcript) == (product == "openshift")
    for text in [user.transcript, (user.dir / "install-config.yaml").read_text()]:
        assert "made-up" not in text and "aHVudGVyMg" not in text
    if "IC_API_KEY" in user.transcript:
        user.environment["IC_API_KEY"] = "made-up"
    if product != "kubernetes":
        user.environment["INSTALLER_SECRETS"] = str(shutil.copy(openshift_secrets, tmp_path))
    assert ("OKD" in user.run("create", "manifests").stderr) == (product == "okd")
    user.run("create", "ignition-configs")
    assert (user.dir / "auth/kubeconfig").exists()


@pytest.mark.parametrize(
    ("product", "system", "method"),
    [
        *[("kubernetes", system, "") for system in ["fedora-coreos", "ubuntu", "debian"]],
        *[("eks", system, "") for system in ["al2023", "bottlerocket", "windows"]],
        ("aks", "ubuntu", "UseAzureMsiToMakeCSR"),
        ("aks", "ubuntu", "UseTLSBootstrapToken"),
        ("aks", "windows", "UseArcMsiToMakeCSR"),
    ],
)
def test_the_answers_generate_every_file_for_every_operating_system(user, product, system, method):
    config = user.answer({"Distribution": product, "Operating system": system, "Bootstrapping": method})
    assert config["compute"][0]["node"]["os"] == system
    assert "error:" not in user.transcript
    user.run("create", "manifests")
    user.run("create", "ignition-configs")


@pytest.mark.parametrize(("prompt", "key"), [("API VIP", "vip"), ("API endpoint", "endpoint")])
def test_a_vip_or_an_endpoint_replaces_the_base_domain(user, prompt, key):
    config = user.answer({"Distribution": "kubernetes", prompt: "10.0.0.5"})
    assert config["kubernetes"][key] == "10.0.0.5" and "Base domain" not in user.transcript
    user.run("create", "ignition-configs")


def test_a_wrong_answer_is_asked_again_at_once(user):
    answers = {
        "Platform": ["nothing", "vsphere"],
        "Cluster name": ["Not A Name", "a.b", "mended"],
        "Number of workers": ["two", "4"],
        "Machine network": ["172.30.0.0/16", "10.0.0.0/16"],
        "API VIP": ["10.0.0", "10.0.0.5"],
        "Pull secret": ["missing.json", "{broken", PULL_SECRET],
    }
    config = user.answer(answers)
    assert not any(answers.values())
    assert config["metadata"]["name"] == "mended" and config["compute"][0]["replicas"] == 4
    assert user.transcript.rindex("Cluster name") < user.transcript.index("Base domain")


def test_a_repeated_error_stops_the_questions_and_keeps_the_answers(user):
    config = user.answer({"Cluster name": "kept", "Pull secret": ""}, status=3)
    assert user.transcript.count("Pull secret (") == 3 and "saved in" in user.transcript
    assert config["metadata"]["name"] == "kept"


def test_typed_secrets_get_private_files_and_replace_no_file(user):
    (user.dir / "pull-secret.json").write_text("mine")
    config = user.answer({"Platform": "vsphere"})
    assert config["pullSecret"] == "{file://2-pull-secret.json}"
    assert (user.dir / "pull-secret.json").read_text() == "mine"
    assert (user.dir / "vcenter-password").read_text() == PASSWORD + "\n"
    names = ["2-pull-secret.json", "vcenter-password", "install-config.yaml", "install-config.schema.json"]
    usual = (user.dir / "pull-secret.json").stat().st_mode & 0o777
    assert [(user.dir / name).stat().st_mode & 0o777 for name in names] == [0o600, 0o600, usual, usual]


def test_files_are_referred_to_by_portable_paths(user, tmp_path):
    (user.dir / "pull.json").write_text(PULL_SECRET)
    shutil.copy(HOME / "id.pub", tmp_path / ".ssh/a.pub")
    config = user.answer({"Pull secret": "cluster/pull.json", "SSH": "2"}, "--dir", "cluster", cwd=tmp_path)
    assert (config["pullSecret"], config["sshKey"]) == ("{file://pull.json}", "{file://~/.ssh/a.pub}")


def test_an_existing_facts_file_is_kept(user):
    facts = user.dir / "platform-facts.yaml"
    facts.write_text("aws: {publicZoneID: Z9}\n")
    user.answer({"Platform": "aws"})
    assert "publicZoneID" not in user.transcript and "Z9" in facts.read_text()


def test_editing_keys_edit_the_answer_and_other_keys_reject_it(user):
    answers = {
        "Distribution": "kubernetes",
        "Platform": "vsphere",
        "Cluster name": ["prd\x1b[D\x1b[Do", "1\x1b[1;5D", "\x1bOA", "\x1bprod", "wrong\x15lax\x7fb"],
        "Base domain": ["a" * 5000, "wrong\x17example.org"],
        "vCenter password": ["pa\x1b[Dss", "no\x15wrong\x17p\u00e4\u00e4\x7f\tss"],
    }
    config = user.answer(answers)
    assert (config["metadata"]["name"], config["baseDomain"]) == ("lab", "example.org")
    assert (user.dir / "vcenter-password").read_text() == "p\u00e4\tss\n"
    assert user.transcript.count("an arrow key") == 5 and "longer than one line" in user.transcript


@pytest.mark.parametrize("is_valid", [True, False])
def test_no_line_of_a_pasted_secret_is_shown_or_reaches_the_shell(user, is_valid):
    secret = {"auths": {f"registry-{number}.test": {"auth": "bWU6aHVudGVyMg=="} for number in range(150)}}
    script = f"{INSTALLER} create install-config; echo ended; read -r line; echo shell got $line."
    shell = pexpect.spawn("sh", ["-c", script], cwd=user.dir, env=user.environment, encoding="utf-8", timeout=20)
    shell.delaybeforesend = None
    while shell.expect([r"Pull secret \(.*: $", r"\]: $"]):
        shell.sendline()
    shell.sendline(json.dumps(secret, indent=2)[0 if is_valid else 1 :].strip())
    if not is_valid:
        shell.expect(r"Pull secret \(.*: $")
        assert shell.before.count("error:") == 1 and "aHVudGVyMg" not in shell.before
        shell.send("\x03rest\n")
    shell.expect("ended")
    assert "aHVudGVyMg" not in shell.before
    shell.sendline("nothing")
    shell.expect_exact("shell got nothing.")
    if is_valid:
        assert json.loads((user.dir / "pull-secret.json").read_text()) == secret


def test_a_certificate_can_be_pasted_as_pem(user):
    pem = (HOME / "ca.crt").read_text()
    config = user.answer({"Distribution": "eks", "CA certificate": pem.strip()})
    assert config["existingCluster"]["certificateAuthority"] == pem and "error:" not in user.transcript


def test_a_wrong_vip_is_reported_as_such_however_often(user):
    vips = ["10.0.0.5/24", "10.0.0.500", "api.example.com", "10.96.0.5", "10.0.0.5"]
    user.answer({"Distribution": "kubernetes", "API VIP": vips})
    assert re.findall(r"error: (\S+):", user.transcript) == ["kubernetes.vip"] * 4


def test_a_vip_outside_the_machine_network_asks_for_the_network_again(user):
    answers = {
        "Platform": "baremetal",
        "Machine network": ["10.1.0.0/16", "", "192.168.1.0/24"],
        "API VIP": "192.168.1.5",
        "Ingress VIP": "192.168.1.6",
    }
    assert user.answer(answers)["networking"]["machineNetwork"] == [{"cidr": "192.168.1.0/24"}]
    assert user.transcript.count("Machine network [10.1.0.0/16]") == 2


def test_without_an_api_vip_no_ingress_vip_is_asked(user):
    user.answer({"Platform": "vsphere", "API VIP": ""})
    assert "Ingress VIP" not in user.transcript


@pytest.mark.parametrize("password", ["ca.crt", "./x9!", "/no/such/file"])
def test_a_password_is_never_read_as_a_path(user, password):
    user.answer({"Distribution": "kubernetes", "Platform": "vsphere", "vCenter password": password})
    assert (user.dir / "vcenter-password").read_text() == password + "\n"
    assert "will be saved in vcenter-password" in user.transcript


def test_git_ignores_a_saved_secret_at_once(user):
    run("git", "init", "-q", cwd=user.dir)
    user.answer({"Pull secret": f"'{PULL_SECRET}'"})
    assert (user.dir / "pull-secret.json").read_text() == PULL_SECRET + "\n"
    added = run("git", "add", "-A", "-n", cwd=user.dir).stdout
    assert "install-config.yaml" in added and "pull-secret.json" not in added


@pytest.mark.parametrize("path", ["'my pull.json'", "my\\ pull.json", "$HOME/cluster/my pull.json"])
def test_a_path_may_be_written_as_in_a_shell(user, path):
    (user.dir / "my pull.json").write_text(PULL_SECRET)
    config = user.answer({"Pull secret": ["a.json", "b.json", "c.json", path], "SSH": ["my key.pub", "none"]})
    assert config["pullSecret"].endswith("my pull.json}") and "there is no such file" in user.transcript


def test_okd_rejects_an_openshift_release(user):
    user.answer({"Distribution": "okd", "Release": ["4.21.0", ""]})
    assert "not an OKD release" in user.transcript and "pullSecret" not in user.transcript


def test_azure_ids_are_checked_and_required_unless_they_have_another_source(user):
    user.environment["AZURE_TENANT_ID"] = GUID
    user.answer({"Distribution": "kubernetes", "Platform": "azure", "subs": ["", "my sub", GUID], "tenantID": ""})
    assert "an answer is required" in user.transcript and "must be a GUID" in user.transcript
    user.run("create", "user-data")


def test_a_signal_restores_the_terminal(user):
    shell = pexpect.spawn(
        "sh",
        ["-c", f"stty -g; sh -c 'echo pid $$; exec {INSTALLER} create install-config'; stty -g"],
        cwd=user.dir,
        env=user.environment,
        encoding="utf-8",
    )
    shell.expect(r"(\S+)\s+pid (\d+).*Distribution.*: ")
    settings, pid = shell.match.groups()
    os.kill(int(pid), signal.SIGTERM)
    assert settings in shell.read()


@pytest.mark.parametrize("key", ["\x03", "half\x03", "\x04"])
def test_cancelling_writes_nothing_and_restores_the_echo(user, key):
    terminal = user.start()
    terminal.expect("Distribution.*: ")
    terminal.send(key)
    terminal.expect("cancelled")
    assert termios.tcgetattr(terminal.child_fd)[3] & termios.ECHO
    assert terminal.wait() == 8 and not (user.dir / "install-config.yaml").exists()


@pytest.mark.parametrize("no_color", [False, True])
def test_colour_in_a_terminal_obeys_no_color(tmp_path, no_color):
    (tmp_path / "install-config.yaml").write_text("apiVersion: v0\n")
    environment = {"PATH": os.environ["PATH"], "TERM": "xterm", **({"NO_COLOR": "1"} if no_color else {})}
    output = pexpect.run(f"{INSTALLER} validate", cwd=tmp_path, env=environment)
    assert b"apiVersion" in output and (b"\x1b[" in output) != no_color
