"""wait-for and admit, against a real kube-apiserver."""

import base64
import ipaddress
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import time
from datetime import UTC, datetime

import pexpect
import pytest
import yaml
from api_server import ApiServer, free_port
from conftest import INSTALLER, example, run
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

REQUESTS = "/apis/certificates.k8s.io/v1/certificatesigningrequests"
SECRETS = "/api/v1/namespaces/kube-system/secrets"
BOOTSTRAPPER = "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper"
ENVIRONMENT = {"PATH": os.environ["PATH"]}
KUBERNETES = {"apiVersion": "v1", "baseDomain": "a", "metadata": {"name": "b"}, "distribution": "kubernetes"}


def host(name, last):
    return {"name": name, "addresses": [f"192.0.2.{last}/24"], "gateway": "192.0.2.1", "nameservers": ["192.0.2.1"]}


def make(folder, config):
    (folder / "install-config.yaml").write_text(yaml.safe_dump(config))
    run(INSTALLER, "create", "user-data", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    pools = {
        "allow": ["reserved-network"],
        "networking": {"machineNetwork": [{"cidr": "192.0.2.0/24"}]},
        "controlPlane": {"name": "master", "replicas": 1, "hosts": [host("m", 10)]},
        "compute": [{"name": "worker", "replicas": 1, "hosts": [host("w", 20)]}],
    }
    return make(tmp_path_factory.mktemp("made"), example("openshift") | pools)


@pytest.fixture(scope="module")
def shared_server(made, tmp_path_factory):
    server = ApiServer(tmp_path_factory.mktemp("api"), made, "kube-apiserver-lb-signer", "admin-kubeconfig-signer")
    server.define_openshift()
    yield server
    server.close()


@pytest.fixture
def api(shared_server):
    yield shared_server
    for path in [REQUESTS, "/api/v1/nodes", "/apis/config.openshift.io/v1/clusteroperators"]:
        shared_server.call("DELETE", path)


def aim(folder, url):
    path = folder / "auth/kubeconfig"
    path.write_text(re.sub("server: .*", f"server: {url}", path.read_text()))


@pytest.fixture
def folder(made, api, tmp_path):
    shutil.copytree(made, tmp_path, dirs_exist_ok=True)
    aim(tmp_path, api.url)
    return tmp_path


def installer(folder, command, status=0, program=INSTALLER):
    return run(program, *command.split(), cwd=folder, status=status, env=ENVIRONMENT).stderr


def begin(folder, command):
    arguments = [*command.split(), "--timeout=100s"]
    return pexpect.spawn(INSTALLER, arguments, cwd=folder, env=ENVIRONMENT | {"TERM": "xterm"}, timeout=90)


def status_of(child):
    child.expect(pexpect.EOF)
    return child.wait()


def complete(api, router=None):
    api.report("ClusterVersion", "version", Available="True", Failing="False", Progressing="False")
    api.report("ClusterOperator", "dns", Available="True", Progressing="False")
    bundle = router or (api.folder / "s.crt").read_text()
    api.put("v1", "ConfigMap", "openshift-config-managed/default-ingress-cert", data={"ca-bundle.crt": bundle})
    ingress = [{"host": "console.apps.test", "conditions": [{"type": "Admitted", "status": "True"}]}]
    api.put(
        "route.openshift.io/v1", "Route", "openshift-console/console", spec={"tls": {}}, status={"ingress": ingress}
    )


def ask(api, name, node="w", serving=False, **changes):
    """Sends a kubelet's request, with these changes."""
    own = {
        "signer": "kubernetes.io/kubelet-serving" if serving else "kubernetes.io/kube-apiserver-client-kubelet",
        "requester": f"system:node:{node}" if serving else BOOTSTRAPPER,
        "subject": f"CN=system:node:{node},O=system:nodes",
        "usages": ["digital signature", "server auth" if serving else "client auth"],
        "names": [node] if serving else [],
    } | changes
    builder = x509.CertificateSigningRequestBuilder(x509.Name.from_rfc4514_string(own["subject"]))
    if own["names"]:
        names = [x509.IPAddress(ipaddress.ip_address(n)) if n[0].isdigit() else x509.DNSName(n) for n in own["names"]]
        builder = builder.add_extension(x509.SubjectAlternativeName(names), critical=False)
    pem = builder.sign(ec.generate_private_key(ec.SECP256R1()), hashes.SHA256()).public_bytes(
        serialization.Encoding.PEM
    )
    spec = {"request": base64.b64encode(pem).decode(), "signerName": own["signer"], "usages": own["usages"]}
    headers = {"Impersonate-User": own["requester"], "Impersonate-Group": "system:nodes"}
    api.call("POST", REQUESTS, {"metadata": {"name": name}, "spec": spec}, headers)


def approved(api):
    return {item["metadata"]["name"] for item in api.call("GET", REQUESTS)["items"] if item["status"]}


def test_the_bootstrap_is_seen_to_end_while_the_server_was_away(api, folder):
    child = begin(folder, "wait-for bootstrap-complete")
    child.expect("the control plane has not taken over")
    api.stop()
    child.expect("the connection is refused")
    api.start()
    api.put("v1", "ConfigMap", "kube-system/bootstrap", data={"status": "complete"})
    api.until_there("/apis/operator.openshift.io/v1/etcds")
    api.report("Etcd", "cluster", EtcdBootstrapMemberRemoved="False")
    child.expect("is still an etcd member")
    printed = installer(folder, "wait-for bootstrap-complete --limit etcd=1s", status=5)
    assert "leave etcd" in printed and "`installer gather bootstrap`" in printed
    api.report("Etcd", "cluster", EtcdBootstrapMemberRemoved="True")
    child.expect("It is now safe to remove the bootstrap resources")
    assert status_of(child) == 0


def test_lasting_causes_are_named_before_the_end(api, folder, tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        stranger = make(tmp_path_factory.mktemp("stranger"), example("openshift"))
        causes = {
            "https://api.invalid": "does not resolve",
            f"https://localhost:{free_port()}": "is refused",
            f"https://localhost:{silent.getsockname()[1]}": "does not answer",
            api.url: "not signed by this cluster's CA",
        }
        children = []
        for url in causes:
            copy = shutil.copytree(stranger, folder / str(len(children)))
            aim(copy, url)
            children.append(begin(copy, "wait-for bootstrap-complete"))
        for child, cause, sent in zip(children, causes.values(), [signal.SIGINT, signal.SIGTERM] * 2, strict=True):
            child.expect(f"warning:[^\n]*{cause}")
            child.kill(sent)
            assert status_of(child) == 8
        assert "does not answer" in installer(folder / "2", "wait-for install-complete --timeout 2s", status=6)


def test_what_keeps_an_install_from_completing_is_reported(api, folder):
    complete(api)
    api.report("ClusterVersion", "version", Available="True", Progressing="False")
    api.report("ClusterOperator", "ingress", Available="False", Progressing="True", Upgradeable="False")
    said = installer(folder, "wait-for install-complete --timeout 3s", status=6)
    assert "Cluster operator ingress Available is False with Why: in detail" in said
    assert "failed to initialize the cluster: " in said
    assert "Upgradeable" not in said
    complete(api)
    api.report("ClusterOperator", "ingress", datetime.now(UTC).isoformat(), Progressing="False")
    said = installer(folder, "wait-for install-complete --limit operators=1s", status=7)
    assert "These cluster operators were not stable: [ingress]" in said
    installer(folder, "wait-for install-complete --limit settle=3s")


def test_the_routers_ca_is_added_once_and_survives_reruns(api, made, folder):
    def authorities():
        cluster = yaml.safe_load((folder / "auth/kubeconfig").read_text())["clusters"][0]["cluster"]
        return base64.b64decode(cluster["certificate-authority-data"]).decode()

    own = authorities()
    for router in [(api.folder / name).read_text() for name in ["clients.crt", "s.crt", "s.crt"]]:
        complete(api, router + (api.folder / "ca.crt").read_text())
        installer(folder, "wait-for install-complete")
        assert authorities() == router + own
    aim(folder, yaml.safe_load((made / "auth/kubeconfig").read_text())["clusters"][0]["cluster"]["server"])
    assert " auth/kubeconfig" not in run(INSTALLER, "status", cwd=folder).stdout.partition("The first certificate")[0]
    (folder / "auth/kubeconfig").unlink()
    # By then the router's certificate has expired.
    later = run(
        INSTALLER, "create", "user-data", cwd=folder, env={"INSTALLER_NOW": f"{time.gmtime().tm_year + 2}-01-01T00:00Z"}
    )
    assert "auth/kubeconfig:" not in later.stderr
    assert authorities() == router + own


@pytest.mark.parametrize("name", ["installer", "openshift-install"])
def test_a_cluster_that_was_seen_running_is_remembered_until_the_config_denies_it(api, folder, name):
    complete(api)
    (folder / name).symlink_to(INSTALLER)
    for command in "wait-for install-complete", "create ignition-configs":
        installer(folder, command, program=f"./{name}")
    assert (folder / "bootstrap.ign").exists() == (name == "openshift-install")
    config = folder / "install-config.yaml"
    clean = config.read_text()
    config.write_text(clean.replace("networking:", "networking:\n  serviceNetwork: [172.31.0.0/16]"))
    assert "the cluster is already installed" in installer(folder, "create ignition-configs", status=3)
    for text in clean + "installed: false\n", clean:
        config.write_text(text)
        installer(folder, "create ignition-configs")
        assert (folder / "bootstrap.ign").exists()


def test_the_password_is_shown_only_where_it_is_expected(api, folder):
    complete(api)
    password = (folder / "auth/kubeadmin-password").read_text()
    assert password not in installer(folder, "wait-for install-complete --log-level debug")
    assert password in installer(folder, "wait-for install-complete --show-password")
    begin(folder, "wait-for install-complete").expect(password)
    # As in a directory of openshift-install's, which has no config.
    (folder / "install-config.yaml").unlink()
    (folder / "openshift-install").symlink_to(INSTALLER)
    said = installer(folder, "wait-for install-complete", program="./openshift-install")
    assert "level=info msg=Access the OpenShift web-console here: https://console.apps.test\n" in said
    assert password in said
    assert password not in (folder / ".openshift_install.log").read_text()


def test_a_request_that_differs_in_one_thing_is_left_with_its_reason(api, folder):
    api.node("m", "192.0.2.10", "192.0.2.99")
    serving = {"node": "m", "serving": True}
    wrong = {
        "signer": ({"signer": "kubernetes.io/kube-apiserver-client"}, "its signer"),
        "requester": ({"requester": "alice"}, "its requester alice"),
        "organisation": ({"subject": "CN=system:node:w,O=system:masters"}, "its subject"),
        "two-organisations": ({"subject": "CN=system:node:w,O=system:masters,O=system:nodes"}, "its subject"),
        "name": ({"node": "x"}, "x is not a listed host"),
        "usages": ({"usages": ["digital signature", "client auth", "server auth"]}, "its usages"),
        "client-name": ({"names": ["w"]}, "it has DNS names"),
        "exists": ({"node": "m"}, "the node m already exists"),
        "other-node": (serving | {"requester": "system:node:w"}, "its requester system:node:w"),
        "dns": (serving | {"names": ["m", "api.demo.example.com"]}, "the DNS name api"),
        "address": (serving | {"names": ["m", "192.0.2.99"]}, "the address 192.0.2.99"),
        "no-node": ({"serving": True}, "there is no node w"),
    }
    for name, (changes, _) in wrong.items():
        ask(api, name, **changes)
    ask(api, "client")
    ask(api, "serving", **serving, names=["m", "192.0.2.10"])
    said = installer(folder, "admit --timeout 5s", status=6)
    assert approved(api) == {"client", "serving"}
    for name, (_, reason) in wrong.items():
        assert said.count(f"Left {name} pending: {reason}") == 1
    assert "w has not joined" in said


def test_any_host_admits_strangers_under_their_own_names_only(api, folder):
    api.node("x", "192.0.2.30", "192.0.2.20")
    ask(api, "client", node="y")
    ask(api, "serving", node="x", serving=True, names=["x", "192.0.2.30"])
    ask(api, "listed-address", node="x", serving=True, names=["x", "192.0.2.20"])
    ask(api, "unreported", node="x", serving=True, names=["x", "192.0.2.31"])
    installer(folder, "admit --any-host --timeout 3s", status=6)
    assert approved(api) == {"client", "serving"}


def test_admit_stays_until_a_reimaged_host_is_let_in(api, folder):
    for node in ["m", "w"]:
        api.node(node)
        ask(api, node, node, serving=True)
    time.sleep(1)
    ask(api, "again")
    child = begin(folder, "admit")
    child.expect("oc delete node w")
    api.call("DELETE", "/api/v1/nodes/w")
    child.expect("Approved again")
    api.node("w")
    assert status_of(child) == 0


def test_install_complete_admits_each_host_as_it_comes(api, folder):
    complete(api)
    child = begin(folder, "wait-for install-complete --admit")
    for node in ["m", "w"]:
        ask(api, f"{node}-1", node)
        child.expect(f"the client certificate of {node}")
        api.node(node)
        child.expect(f"{node} has no serving certificate")
        ask(api, f"{node}-2", node, serving=True)
    child.expect("Install complete!")
    assert status_of(child) == 0
    assert len(approved(api)) == 4


def test_pending_requests_are_named_and_not_approved_unasked(api, folder):
    api.report("ClusterVersion", "version", Available="False")
    ask(api, "client")
    child = begin(folder, "wait-for install-complete")
    child.expect("CSR from w is pending")
    child.close()
    assert not approved(api)


def copy_of_kubeconfig(folder, path):
    shutil.copy(folder / "auth/kubeconfig", path)
    return f"--kubeconfig={path}"


def test_another_openshift_cluster_is_not_changed(api, folder, tmp_path_factory):
    def report_id(cluster_id):
        patch = {"apiVersion": "config.openshift.io/v1", "kind": "ClusterVersion", "spec": {"clusterID": cluster_id}}
        api.call("PATCH", "/apis/config.openshift.io/v1/clusterversions/version?fieldManager=id", patch)

    given = copy_of_kubeconfig(folder, tmp_path_factory.mktemp("given") / "kubeconfig")
    complete(api)
    ask(api, "client")
    report_id("another")
    before = {name: (folder / name).read_text() for name in ["auth/kubeconfig", "state/lock.json"]}
    for command in ["admit", "wait-for install-complete", "wait-for install-complete --admit"]:
        assert 'this install directory: its ID is "another"' in installer(folder, f"{command} {given}", status=3)
    assert not approved(api)
    assert before == {name: (folder / name).read_text() for name in before}

    report_id(json.loads((folder / "metadata.json").read_text())["clusterID"])
    (folder / "auth/kubeconfig").unlink()
    installer(folder, f"admit --timeout 3s {given}", status=6)
    assert approved(api) == {"client"}
    assert given.partition("=")[2] in installer(folder, f"wait-for install-complete {given}")


@pytest.fixture(scope="module")
def kubeadm(tmp_path_factory):
    """A kubeadm cluster's directory with serverTLSBootstrap, and its API server."""
    pools = {
        "controlPlane": {"replicas": 1, "hosts": [host("m", 10)]},
        "compute": [{"name": "worker", "replicas": 1, "hosts": [host("w", 20)]}],
        "patches": [
            {"target": "kubeadm/init.yaml", "kind": "KubeletConfiguration", "merge": {"serverTLSBootstrap": True}}
        ],
    }
    folder = make(tmp_path_factory.mktemp("kubeadm"), KUBERNETES | pools)
    server = ApiServer(tmp_path_factory.mktemp("api"), folder, "ca", "ca")
    aim(folder, server.url)
    yield folder, server
    server.close()


@pytest.fixture
def kubeadm_api(kubeadm):
    yield kubeadm[1]
    for path in [REQUESTS, "/api/v1/nodes", SECRETS]:
        kubeadm[1].call("DELETE", path)


@pytest.fixture
def kubeadm_folder(kubeadm, tmp_path):
    return shutil.copytree(kubeadm[0], tmp_path / "cluster")


@pytest.mark.parametrize("command", ["admit", "wait-for install-complete --admit"])
def test_kubelets_get_their_serving_certificates(kubeadm_api, kubeadm_folder, command):
    api = kubeadm_api
    api.node("m")
    api.node("x", "192.0.2.30")
    ask(api, "client", requester="system:bootstrap:abcdef")
    ask(api, "unlisted", "x", serving=True)
    ask(api, "m", "m", serving=True, names=["m", "192.0.2.10"])
    child = begin(kubeadm_folder, command)
    child.expect("w has not joined")
    assert b"Left unlisted pending: x is not a listed host" in child.before
    assert b"Left client" not in child.before
    api.node("w")
    child.expect("w has no serving certificate")
    ask(api, "w", serving=True, names=["w", "192.0.2.20"])
    assert status_of(child) == 0
    assert approved(api) == {"m", "w"}

    ask(api, "other-address", "x", serving=True, names=["x", "192.0.2.20"])
    installer(kubeadm_folder, f"{command} --any-host --timeout 30s")
    assert approved(api) == {"m", "w", "unlisted"}


def test_no_serving_certificate_is_approved_unasked(kubeadm_api, kubeadm_folder):
    for node in ["m", "w"]:
        kubeadm_api.node(node)
        ask(kubeadm_api, node, node, serving=True)
    installer(kubeadm_folder, "wait-for install-complete --timeout 30s")
    config = kubeadm_folder / "install-config.yaml"
    config.write_text(config.read_text().replace("serverTLSBootstrap: true", "serverTLSBootstrap: false"))
    installer(kubeadm_folder, "admit --timeout 30s")
    assert not approved(kubeadm_api)


def test_another_kubeadm_cluster_is_not_changed(kubeadm_api, kubeadm_folder, tmp_path):
    def publish(ca):
        kubeadm_api.put("v1", "ConfigMap", "kube-system/kube-root-ca.crt", data={"ca.crt": ca})

    given = copy_of_kubeconfig(kubeadm_folder, tmp_path / "kubeconfig")
    stranger = make(tmp_path, KUBERNETES)
    aim(stranger, kubeadm_api.url)
    assert "--kubeconfig" in installer(stranger, "admit --timeout 2s", status=6)
    assert "kube-root-ca.crt does not exist" in installer(stranger, f"admit --timeout 2s {given}", status=6)
    publish((kubeadm_api.folder / "ca.crt").read_text())
    lock = (stranger / "state/lock.json").read_text()
    for command in ["admit", "wait-for install-complete", "wait-for install-complete --admit"]:
        assert "does not use the install directory's CA" in installer(stranger, f"{command} {given}", status=3)
    assert not kubeadm_api.call("GET", SECRETS)["items"]
    assert (stranger / "state/lock.json").read_text() == lock

    # Now it is that directory's cluster, and serves a certificate that another CA has signed.
    publish(json.loads((stranger / "state/secrets.json").read_text())["identity"]["ca.crt"])
    installer(stranger, f"admit {given}")
    assert kubeadm_api.call("GET", SECRETS)["items"]


def test_hosts_that_join_an_existing_cluster_are_waited_for(kubeadm_api, kubeadm_folder, tmp_path):
    given = copy_of_kubeconfig(kubeadm_folder, tmp_path / "kubeconfig")
    ca = (kubeadm_api.folder / "ca.crt").read_text()
    existing = {"endpoint": "192.0.2.10:6443", "certificateAuthority": ca}
    pools = [{"name": "worker", "hosts": [host("w", 20)], "node": {"bootstrapToken": "abcdef.0123456789abcdef"}}]
    folder = make(
        tmp_path, KUBERNETES | {"existingCluster": existing, "compute": pools, "kubernetes": {"version": "1.34.3"}}
    )
    assert "--kubeconfig" in installer(folder, "wait-for install-complete", status=1)
    assert "owner can admit" in installer(folder, f"admit {given}", status=1)
    kubeadm_api.node("x", ready="False")
    kubeadm_api.node("w", ready="False")
    assert "w is not Ready" in installer(folder, f"wait-for install-complete --timeout 3s {given}", status=6)
    kubeadm_api.node("w")
    installer(folder, f"wait-for install-complete --timeout 30s {given}")


def test_a_list_of_several_pages_is_read_whole(kubeadm_api, kubeadm_folder):
    # The server lists by name, so the two hosts come last.
    for index in range(260):
        status = {"conditions": [{"type": "Ready", "status": "True"}]}
        kubeadm_api.call("POST", "/api/v1/nodes", {"metadata": {"name": f"a{index}"}, "status": status})
    for node in ["m", "w"]:
        kubeadm_api.node(node)
    installer(kubeadm_folder, "wait-for install-complete --timeout 30s")


def test_kubernetes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kubernetes")
    (folder / "manifests").mkdir()
    (folder / "manifests/a.yaml").write_text("{apiVersion: a.test/v1, kind: Thing, metadata: {name: one}}")
    pools = {"controlPlane": {"replicas": 1, "hosts": [host("m", 10)]}, "compute": [{"name": "worker", "replicas": 1}]}
    # The test defines Thing later.
    make(folder, KUBERNETES | pools | {"allow": ["invalid-object"]})
    api = ApiServer(tmp_path_factory.mktemp("api"), folder, "ca", "ca")
    try:
        aim(folder, api.url)
        # As `kubeadm init` does.
        group = {"kind": "Group", "name": "kubeadm:cluster-admins"}
        role = {"kind": "ClusterRole", "name": "cluster-admin"}
        api.put("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "admins", subjects=[group], roleRef=role)
        assert "API v1.34" in installer(folder, "wait-for bootstrap-complete")
        api.node("x", ready="False")
        said = installer(folder, "wait-for install-complete --timeout 2s", status=6)
        for awaited in ["m has not joined", "1 of 2 nodes", "x is not Ready", "Thing one is not applied"]:
            assert awaited in said
        api.node("x")
        api.node("m")
        api.define("a.test", "Thing")
        api.put("a.test/v1", "Thing", "one")
        installer(folder, "wait-for install-complete --timeout 30s")

        token = json.loads((folder / "state/secrets.json").read_text())["identity"]["bootstrap-token"]
        path = f"{SECRETS}/bootstrap-token-{token[:6]}"

        def after_admit(end=None):
            if end:
                api.call("PUT", path, api.call("GET", path) | {"stringData": {"expiration": end}})
            assert token[7:] not in installer(folder, "admit --log-level debug")
            left = datetime.fromisoformat(base64.b64decode(api.call("GET", path)["data"]["expiration"]).decode())
            return round((left - datetime.now(UTC)).total_seconds() / 3600)

        assert after_admit() == after_admit("2020-01-01T00:00:00Z") == 24
        assert after_admit("2999-01-01T00:00:00Z") > 24
        whoami = ["kubectl", "--kubeconfig=/dev/null", f"--server={api.url}", f"--token={token}", "auth", "whoami"]
        answer = subprocess.check_output([*whoami, "--certificate-authority=ca.crt", "--cache-dir=c"], cwd=api.folder)
        assert b"system:bootstrappers:kubeadm:default-node-token" in answer
    finally:
        api.close()
