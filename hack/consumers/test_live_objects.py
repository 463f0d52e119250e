"""Drives `status --live` and `apply` against a real kube-apiserver, whose ConfigMaps the real kubeadm has uploaded.

The cluster has no Nodes, so no host is updated and kubeadm's ConfigMaps are written at once.
"""

import base64
import json
import os
import shutil
import signal
import socket
import subprocess
import time
import urllib.error
from contextlib import contextmanager
from pathlib import Path

import pexpect
import pytest
import yaml
from api_server import ApiServer
from conftest import INSTALLER, REPOSITORY, run

KUBEADM = {"1.34.3": "kubeadm", "1.33.4": Path(os.environ["NODE_ROOT"]).parent / "conda-1.33/bin/kubeadm"}
TYPES = yaml.safe_load((REPOSITORY / "assets/kubeadm-fields.yaml").read_text())
ENVIRONMENT = {"PATH": os.environ["PATH"], "USER": "tester"}
CONFIG_MAPS = "/api/v1/namespaces/kube-system/configmaps"
PROXY = "/apis/apps/v1/namespaces/kube-system/daemonsets/kube-proxy"
LEASE = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/installer-apply"
RBAC = "rbac.authorization.k8s.io/v1"
ADMISSION = "admissionregistration.k8s.io/v1"
PROXY_CONFIG = {"apiVersion": "kubeproxy.config.k8s.io/v1alpha1", "kind": "KubeProxyConfiguration"}
SECRET = "correct-horse-battery"
ENCODED_SECRET = base64.b64encode(SECRET.encode()).decode()
CONFIG = {
    "apiVersion": "v1",
    "distribution": "kubernetes",
    "baseDomain": "example.com",
    "metadata": {"name": "live"},
    "kubernetes": {"version": "1.34.3"},
    "controlPlane": {"replicas": 1, "node": {"os": "debian"}},
    # Some tests leave it to the server to refuse an object.
    "allow": ["invalid-object"],
}


class Server(ApiServer):
    """An API server with RBAC, which takes kube-proxy's privileged pods. The tests' own calls may do anything."""

    def spawn(self, command):
        if command.startswith("kube-apiserver"):
            command = command.replace("AlwaysAllow", "RBAC --allow-privileged")
            key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout root.key -out root.crt"
            issuer = "-subj /O=system:masters/CN=root -CA ca.crt -CAkey ca.key"
            run("openssl", "req", "-x509", *key.split(), *issuer.split(), cwd=self.folder)
            self.context.load_cert_chain(self.folder / "root.crt", self.folder / "root.key")
        return super().spawn(command)

    def find(self, path, method="GET"):
        try:
            return self.call(method, path)
        except urllib.error.HTTPError as error:
            if error.code != 404:
                raise
            return None

    def change(self, path, patch, manager="controller"):
        self.call("PATCH", f"{path}?fieldManager={manager}", patch, {"Content-Type": "application/merge-patch+json"})

    def bind(self, group, role):
        subjects = [{"kind": "Group", "name": group}]
        self.put(RBAC, "ClusterRoleBinding", group, subjects=subjects, roleRef={"kind": "ClusterRole", "name": role})

    def versions(self):
        """Returns the resourceVersion of each object of the kinds that the tests change."""
        lists = ["/api/v1/configmaps", "/api/v1/secrets", "/api/v1/namespaces", "/apis/apps/v1/deployments"]
        lists += ["/apis/apps/v1/daemonsets", "/apis/batch/v1/jobs", f"/apis/{RBAC}/clusterroles"]
        objects = [item["metadata"] for path in lists for item in self.call("GET", path)["items"]]
        return {(item["name"], item["uid"]): item["resourceVersion"] for item in objects}


class Directory:
    """An install directory, and the commands that are run on it."""

    def __init__(self, path, api):
        self.path, self.api = path, api
        self.kubeconfig = self.aim((path / "auth/kubeconfig").read_text(), "kubeconfig")

    def aim(self, text, name):
        """Writes a kubeconfig that leads to the test's server, and returns its path."""
        kubeconfig = yaml.safe_load(text)
        ca = base64.b64encode((self.api.folder / "ca.crt").read_bytes()).decode()
        kubeconfig["clusters"][0]["cluster"] = {"server": self.api.url, "certificate-authority-data": ca}
        path = self.path.parent / name
        path.write_text(yaml.safe_dump(kubeconfig))
        return path

    def create(self):
        run(INSTALLER, "create", "user-data", cwd=self.path)

    def ship(self, *objects):
        """Replaces the manifests with one file for each object."""
        shutil.rmtree(self.path / "manifests", ignore_errors=True)
        (self.path / "manifests").mkdir()
        for index, item in enumerate(objects):
            (self.path / f"manifests/{index:03}.yaml").write_text(yaml.safe_dump(item))
        self.create()

    @contextmanager
    def editing_kubeadm(self):
        """Gives the documents of kubeadm/init.yaml: Init-, Cluster- and KubeletConfiguration, and any added one."""
        file = self.path / "kubeadm/init.yaml"
        documents = list(yaml.safe_load_all(file.read_text()))
        yield documents
        file.write_text(yaml.safe_dump_all(documents))
        self.create()

    def upload(self, version="1.34.3", documents=None):
        """Has kubeadm store the documents, as `kubeadm init` does."""
        documents = documents or list(yaml.safe_load_all((self.path / "kubeadm/init.yaml").read_text()))
        documents[0]["localAPIEndpoint"]["advertiseAddress"] = "192.0.2.10"
        documents[0]["nodeRegistration"]["name"] = "first"
        config = self.path.parent / "kubeadm.yaml"
        config.write_text(yaml.safe_dump_all(documents))
        # kubeadm annotates its own Node.
        node = {"metadata": {"name": "first", "labels": {"kubernetes.io/hostname": "first"}}}
        self.api.call("POST", "/api/v1/nodes", node)
        try:
            for phase in ["upload-config all", "addon kube-proxy"]:
                options = [f"--config={config}", f"--kubeconfig={self.kubeconfig}"]
                run(KUBEADM[version], "init", "phase", *phase.split(), *options, env=ENVIRONMENT)
        finally:
            self.api.call("DELETE", "/api/v1/nodes/first")

    def boot(self):
        """Applies the manifests with the first node's own script."""
        script = (REPOSITORY / "assets/nodes/linux/60-manifests.sh").read_text()
        script = script.replace("/etc/installer/manifests", str(self.path / "manifests"))
        script = script.replace("/etc/kubernetes/admin.conf", str(self.kubeconfig))
        script = script.replace("/var/lib/installer", str(self.path.parent))
        run("bash", "-e", "-c", script, env=ENVIRONMENT | {"HOME": str(self.api.folder)})

    def command(self, words, kubeconfig=None):
        return [INSTALLER, *words.split(), f"--kubeconfig={kubeconfig or self.kubeconfig}", "--log-level=debug"]

    def installer(self, words, status=0, kubeconfig=None):
        options = {"cwd": self.path, "env": ENVIRONMENT, "stdin": subprocess.DEVNULL}
        result = run(*self.command(words, kubeconfig), status=status, **options)
        said = result.stdout + result.stderr
        assert SECRET not in said and ENCODED_SECRET not in said
        return result

    def refusal(self, words="apply --yes", status=3, kubeconfig=None):
        """Returns the message of a command that must fail and change nothing."""
        before = self.api.versions()
        message = self.installer(words, status, kubeconfig).stderr
        assert self.api.versions() == before
        return " ".join(message.split())

    def changes(self):
        """Returns the differing fields, or else the state, of each object that `status --live` lists."""
        objects = json.loads(self.installer("status --live --output json").stdout)["live"]["objects"]
        return {f"{item['kind']} {item['name']}": item["fields"] or item["state"] for item in objects}

    def apply(self):
        return self.installer("apply --yes --timeout 20s")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("original") / "install"
    path.mkdir()
    (path / "install-config.yaml").write_text(yaml.safe_dump(CONFIG))
    run(INSTALLER, "create", "user-data", cwd=path)
    api = Server(tmp_path_factory.mktemp("api"), path, "ca", "ca")
    try:
        api.until_there(f"/apis/{RBAC}/clusterroles/cluster-admin")
        api.bind("kubeadm:cluster-admins", "cluster-admin")
        directory = Directory(path, api)
        directory.upload()
        yield directory
    finally:
        api.close()


@pytest.fixture
def directory(original, tmp_path):
    """A copy of the directory, whose cluster has no list of applied objects."""
    original.api.find(f"{CONFIG_MAPS}/installer-objects", "DELETE")
    return Directory(shutil.copytree(original.path, tmp_path / "install"), original.api)


@pytest.fixture
def kubeadm_directory(directory, original):
    """The same, for a test that changes kubeadm's ConfigMaps."""
    yield directory
    original.upload()


def manifest(version, kind, name, **fields):
    namespace, _, name = name.rpartition("/")
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": version, "kind": kind, "metadata": metadata, **fields}


def pod(**container):
    return {"containers": [{"name": "main", "image": "registry.invalid/main:1", **container}]}


def deployment(name, **container):
    template = {"metadata": {"labels": {"app": "a"}}, "spec": pod(**container)}
    return manifest(
        "apps/v1", "Deployment", name, spec={"selector": {"matchLabels": {"app": "a"}}, "template": template}
    )


def job(name, **container):
    template = {"spec": pod(**container) | {"restartPolicy": "Never"}}
    return manifest("batch/v1", "Job", name, spec={"ttlSecondsAfterFinished": 0, "template": template})


def definition(group, *fields, versions=("v1",)):
    schema = {"openAPIV3Schema": {"type": "object", "properties": {field: {"type": "string"} for field in fields}}}
    served = [{"name": name, "served": True, "storage": name == "v1", "schema": schema} for name in versions]
    spec = {"group": group, "scope": "Namespaced", "names": {"kind": "Thing", "plural": "things"}, "versions": served}
    return manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"things.{group}", spec=spec)


def webhook(name, label):
    """Returns a webhook for the ConfigMaps with `label`. Its Service does not exist, so it is down."""
    hook = {
        "name": "check.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "objectSelector": {"matchLabels": {label: "yes"}},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["*"], "resources": ["configmaps"]}],
        "clientConfig": {"service": {"namespace": "default", "name": "absent"}, "caBundle": "Cg=="},
    }
    return manifest(ADMISSION, "ValidatingWebhookConfiguration", name, webhooks=[hook])


def eventually(condition):
    deadline = time.monotonic() + 20
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return result


def test_nothing_differs_after_the_first_boot(directory):
    api = directory.api
    selectors = {"clusterRoleSelectors": [{"matchLabels": {"a": "b"}}]}
    directory.ship(
        manifest("v1", "Namespace", "first"),
        manifest("v1", "Secret", "first/login", stringData={"password": SECRET}, data={"generated": ""}),
        deployment(
            "no-namespace", resources={"limits": {"cpu": 0.5, "memory": "1024Mi"}}, ports=[{"containerPort": 80}]
        ),
        manifest("v1", "Service", "first/web", spec={"type": "NodePort", "ports": [{"port": 80}]}),
        manifest(RBAC, "ClusterRole", "aggregated", aggregationRule=selectors, rules=[]),
        webhook("injected", "never"),
        job("first/once"),
    )
    directory.boot()
    # What controllers then do.
    rules = [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]
    api.change(f"/apis/{RBAC}/clusterroles/aggregated", {"rules": rules})
    api.change("/api/v1/namespaces/first/secrets/login", {"data": {"generated": ENCODED_SECRET}})
    hooks = api.call("GET", f"/apis/{ADMISSION}/validatingwebhookconfigurations/injected")["webhooks"]
    hooks[0]["clientConfig"]["caBundle"] = base64.b64encode((api.folder / "ca.crt").read_bytes()).decode()
    api.change(f"/apis/{ADMISSION}/validatingwebhookconfigurations/injected", {"webhooks": hooks})
    api.call("DELETE", "/apis/batch/v1/namespaces/first/jobs/once?propagationPolicy=Background")

    before = api.versions()
    assert directory.changes() == {}
    directory.apply()
    after = api.versions()
    assert {name for name, uid in after if after[name, uid] != before.get((name, uid))} <= {"installer-objects"}
    directory.apply()
    assert api.versions() == after

    (directory.path / "manifests/004.yaml").unlink()
    directory.create()
    assert directory.changes() == {"ClusterRole aggregated": "removed"}


def test_changed_and_removed_fields(directory):
    api = directory.api
    secret = manifest("v1", "Secret", "keys", stringData={"old": SECRET, "kept": "a"})
    directory.ship(secret, deployment("edited", workingDir="/a"))
    directory.boot()
    # The step runs again after a power cut.
    directory.boot()
    secret["stringData"] = {"kept": SECRET}
    directory.ship(
        secret, deployment("edited"), manifest("v1", "List", "", items=[manifest("v1", "ConfigMap", "item")])
    )
    before = api.versions()
    assert directory.changes() == {
        "Secret keys": ["data.kept", "data.old"],
        "Deployment edited": ["spec.template.spec.containers[0].workingDir"],
        "ConfigMap item": "absent",
    }
    assert "Secret default/keys (manifests/000.yaml)" in directory.installer("apply --dry-run").stdout
    assert api.versions() == before
    assert api.find(LEASE) is None
    directory.apply()
    assert api.call("GET", "/api/v1/namespaces/default/secrets/keys")["data"] == {"kept": ENCODED_SECRET}
    assert directory.changes() == {}


def test_objects_that_need_others_of_the_same_run(directory):
    thing = manifest("new.example.com/v1", "Thing", "later/one", size="1")
    namespace = manifest("v1", "Namespace", "later")
    directory.ship(thing, namespace, definition("new.example.com", "size"))
    assert set(directory.changes().values()) == {"absent"}
    directory.apply()

    thing |= {"colour": "red"}
    user = manifest("v1", "Pod", "later/user", spec=pod() | {"serviceAccountName": "robot"})
    directory.ship(thing, namespace, definition("new.example.com", "size"), user)
    refusal = directory.refusal()
    assert "its kind has no field colour" in refusal and "its ServiceAccount does not exist" in refusal

    wider = definition("new.example.com", "size", "colour", versions=["v1", "v2"])
    rest = [user, manifest("v1", "ServiceAccount", "later/robot")]
    directory.ship(thing, namespace, wider, *rest)
    changes = directory.changes()
    assert (changes["Thing one"], changes["Pod user"]) == (["colour"], "absent")
    directory.apply()
    # Another file and another version are still the same object.
    directory.ship(namespace, wider, *rest, thing | {"apiVersion": "new.example.com/v2"})
    assert directory.changes() == {}


def test_a_webhook_that_is_down(directory):
    guarded = manifest("v1", "ConfigMap", "guarded", data={"a": "1", "b": "2"})
    guarded["metadata"]["labels"] = {"guarded": "yes"}
    directory.ship(guarded, webhook("down", "guarded"))
    directory.apply()

    def is_in_force():
        try:
            directory.api.change("/api/v1/namespaces/default/configmaps/guarded", {"data": {"a": "1"}})
        except urllib.error.HTTPError:
            return True
        return False

    eventually(is_in_force)
    assert directory.changes() == {}
    del guarded["data"]["b"]
    directory.ship(guarded, webhook("down", "guarded"))
    assert directory.changes() == {"ConfigMap guarded": ["data.b"]}
    assert "the webhook check.example.com does not answer" in directory.refusal("apply --yes --timeout 1s", 1)
    directory.ship(guarded, webhook("down", "other"))
    directory.apply()
    assert directory.changes() == {}


def test_refused_objects_are_described_without_values(directory):
    variable = [{"name": "PASSWORD", "value": SECRET}]
    frozen = manifest("v1", "Secret", "frozen", immutable=True, stringData={"a": "1"})
    directory.ship(job("fixed", env=variable), frozen)
    directory.apply()
    directory.ship(
        job("fixed", env=variable, workingDir="/a"),
        frozen | {"stringData": {"a": SECRET}},
        manifest("v1", "Secret", "typed", stringData={"a": [SECRET]}),
        manifest("v1", "ConfigMap", "nowhere/lost"),
        manifest("v1", "ConfigMap", "sound"),
    )
    assert list(directory.changes().values()) == ["rejected"] * 4 + ["absent"]
    refusal = directory.refusal()
    for reason in ["spec.template cannot be changed", "data cannot be changed", "wrong type", "namespace does not"]:
        assert reason in refusal


def test_removed_objects_and_finished_jobs(directory):
    api = directory.api
    left, finished = "/api/v1/namespaces/default/configmaps/left", "/apis/batch/v1/namespaces/default/jobs/migrate"
    directory.ship(manifest("v1", "ConfigMap", "left"), job("migrate"))
    directory.apply()
    api.call("DELETE", f"{finished}?propagationPolicy=Background")
    directory.ship(job("migrate"), manifest("v1", "ConfigMap", "added"))
    said = directory.apply().stdout
    assert api.find(left) and not api.find(finished)
    assert directory.changes() == {"ConfigMap left": "removed"}
    command = said.partition("to delete it: ")[2].splitlines()[0]
    run("sh", "-c", command, env=ENVIRONMENT | {"KUBECONFIG": str(directory.kubeconfig), "HOME": str(api.folder)})
    assert directory.changes() == {}
    directory.apply()
    listed = api.call("GET", f"{CONFIG_MAPS}/installer-objects")["data"]["objects"]
    assert listed == "batch/v1 Job default migrate\nv1 ConfigMap default added\n"


def test_commands_that_must_not_start(directory, tmp_path):
    directory.ship(manifest("v1", "ConfigMap", "never"))
    assert "--yes" in directory.refusal("apply", 2)

    rules = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}]
    directory.api.put(RBAC, "ClusterRole", "reader", rules=rules)
    directory.api.bind("readers", "reader")
    login = run(INSTALLER, "create", "kubeconfig", "--user=ann", "--group=readers", cwd=directory.path).stdout
    refusal = directory.refusal("status --live", 1, directory.aim(login, "reader"))
    assert "ConfigMap default/never" in refusal and "does not have permission" in refusal

    (directory.path / "manifests/later.yaml").write_text(yaml.safe_dump(manifest("v1", "ConfigMap", "later")))
    assert "stale" in directory.refusal()

    other = tmp_path / "other/install"
    other.mkdir(parents=True)
    shutil.copy(directory.path / "install-config.yaml", other)
    run(INSTALLER, "create", "user-data", cwd=other)
    assert "cluster" in Directory(other, directory.api).refusal(kubeconfig=directory.kubeconfig)


@contextmanager
def waiting_apply(directory, group):
    """Runs an `apply` that waits for an operator to define a kind, and holds the Lease meanwhile."""
    directory.ship(deployment(group), manifest(f"{group}.example.com/v1", "Thing", "awaited"))
    options = {"cwd": directory.path, "env": ENVIRONMENT, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(directory.command("apply --yes"), **options)
    try:
        eventually(lambda: directory.api.find(f"/apis/apps/v1/namespaces/default/deployments/{group}"))
        yield process
    finally:
        process.kill()
        process.wait()


def test_two_at_once_and_a_server_that_restarts(directory):
    api = directory.api
    with waiting_apply(directory, "busy") as first:
        api.stop()
        time.sleep(3)
        api.start()
        refusal = directory.installer("apply --yes", 3).stderr
        assert f"tester@{os.uname().nodename} (pid {first.pid}) is changing this cluster" in " ".join(refusal.split())
        api.define("busy.example.com", "Thing")
        assert first.wait(20) == 0
    assert api.find("/apis/busy.example.com/v1/things/awaited") and not api.find(LEASE)


def test_apply_waits_only_a_while_for_an_api_that_is_away(directory):
    away = directory.path.parent / "away"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"https://127.0.0.1:{closed.getsockname()[1]}"
        away.write_text(directory.kubeconfig.read_text().replace(directory.api.url, url))
        said = directory.installer("apply --yes --timeout 2s", status=1, kubeconfig=away).stderr
    assert "Waiting up to 2s, in case it is restarting" in said and "the connection is refused" in said


def test_an_interrupted_and_a_killed_holder(directory):
    api = directory.api
    with waiting_apply(directory, "interrupted") as process:
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 8
    assert not api.find(LEASE)

    with waiting_apply(directory, "killed"):
        assert api.call("GET", LEASE)["spec"]["leaseDurationSeconds"] == 30
    # A shorter wait, and a holder whose clock is far ahead.
    api.change(LEASE, {"spec": {"leaseDurationSeconds": 1, "renewTime": "2999-01-01T00:00:00.000000Z"}})
    directory.ship()
    assert "holds the cluster's Lease" in directory.apply().stderr
    assert not api.find(LEASE)
    assert directory.changes() == {"Deployment interrupted": "removed", "Deployment killed": "removed"}


def test_a_run_that_has_lost_the_lease_stops(directory):
    api = directory.api
    directory.ship(manifest("v1", "ConfigMap", "too-late"))
    program, *arguments = directory.command("apply")
    with pexpect.spawn(program, arguments, cwd=directory.path, env=ENVIRONMENT, timeout=20) as terminal:
        terminal.expect_exact("Apply these changes?")
        api.change(LEASE, {"spec": {"holderIdentity": "ann@elsewhere (pid 1)"}})
        terminal.sendline("y")
        terminal.expect_exact("ann@elsewhere (pid 1) has taken over")
        terminal.expect(pexpect.EOF)
    assert terminal.exitstatus == 1
    assert not api.find("/api/v1/namespaces/default/configmaps/too-late")
    assert api.find(LEASE, "DELETE")


@pytest.mark.parametrize(("keys", "status"), [("n\r", 1), ("\r", 1), ("\x03", 8)])
def test_only_a_yes_goes_ahead(directory, keys, status):
    directory.ship(manifest("v1", "ConfigMap", "unwanted"))
    program, *arguments = directory.command("apply")
    with pexpect.spawn(program, arguments, cwd=directory.path, env=ENVIRONMENT, timeout=20) as terminal:
        terminal.expect_exact("Apply these changes?")
        terminal.waitnoecho()
        terminal.send(keys)
        terminal.expect(pexpect.EOF)
    assert terminal.exitstatus == status
    assert not directory.api.find("/api/v1/namespaces/default/configmaps/unwanted")
    assert not directory.api.find(LEASE)


def respell(documents):
    """Adds settings that kubeadm stores in another spelling, or not at all."""
    documents[0]["skipPhases"] = ["addon/coredns"]
    documents[1] |= {"certificateValidityPeriod": "9000.5h"}
    documents[1]["apiServer"] |= {"certSANs": ["B.example.com", "a.example.com"]}
    documents[1]["apiServer"]["extraArgs"] += [{"name": "v", "value": "2"}]
    documents[1]["scheduler"] = {
        "extraEnvs": [{"name": "A", "value": ""}],
        "extraVolumes": [{"name": "a", "hostPath": "/a", "mountPath": "/a", "readOnly": False}],
    }
    documents[2] |= {"syncFrequency": "90s", "maxPods": 50, "serverTLSBootstrap": False, "memoryThrottlingFactor": 1.0}
    documents[2]["logging"] = {"flushFrequency": "90s", "options": {"text": {"infoBufferSize": "0Ki"}}}


def stored(api):
    """Returns kubeadm's three documents as the cluster has them."""
    keys = {"kubeadm-config": "ClusterConfiguration", "kubelet-config": "kubelet", "kube-proxy": "config.conf"}
    return [yaml.safe_load(api.call("GET", f"{CONFIG_MAPS}/{name}")["data"][key]) for name, key in keys.items()]


@pytest.mark.parametrize("version", KUBEADM)
def test_kubeadms_config_maps(kubeadm_directory, version):
    directory, api = kubeadm_directory, kubeadm_directory.api
    config = directory.path / "install-config.yaml"
    config.write_text(config.read_text().replace("1.34.3", version))
    directory.create()
    with directory.editing_kubeadm() as documents:
        respell(documents)
    directory.upload(version)
    assert directory.changes() == {}

    with directory.editing_kubeadm() as documents:
        documents[1]["apiServer"]["extraArgs"][-1] = {"name": "external-hostname", "value": SECRET}
        del documents[2]["maxPods"]
        documents[2]["failSwapOn"] = False
        documents.append(PROXY_CONFIG | {"mode": "nftables"})
    assert directory.changes() == {
        "ConfigMap kubeadm-config": ["apiServer.extraArgs[external-hostname]", "apiServer.extraArgs[v]"],
        "ConfigMap kubelet-config": ["failSwapOn", "maxPods"],
        "ConfigMap kube-proxy": ["mode"],
    }
    generation = api.call("GET", PROXY)["metadata"]["generation"]
    directory.apply()
    assert directory.changes() == {}
    assert api.call("GET", PROXY)["metadata"]["generation"] == generation + 1
    assert "kubeconfig.conf" in api.call("GET", f"{CONFIG_MAPS}/kube-proxy")["data"]

    # An upgrade reads the stored documents and stores them again. That gives what `kubeadm init` would have.
    directory.upload(version, [documents[0], *stored(api)])
    assert directory.changes() == {}
    rewritten = stored(api)
    directory.upload(version)
    assert stored(api) == rewritten


def zero(kind):
    """Returns a value of a type from the table of fields, with every boolean and number set to zero."""
    kind, _, since = kind.partition(" since ")
    if int(since or 0) > 34:
        return None
    if kind in TYPES:
        return {name: value for name, inner in TYPES[kind].items() if (value := zero(inner)) not in (None, {})}
    return {"boolean": False, "integer": 0, "number": 0, "duration": "0s"}.get(kind.split()[0])


def leaves(value, path=""):
    if not isinstance(value, dict):
        return {path: value}
    return {leaf: own for key in value for leaf, own in leaves(value[key], f"{path}.{key}".lstrip(".")).items()}


def test_a_zero_differs_exactly_where_kubeadm_keeps_it(kubeadm_directory):
    directory = kubeadm_directory
    plain = stored(directory.api)
    documents = list(yaml.safe_load_all((directory.path / "kubeadm/init.yaml").read_text()))
    documents[2] |= zero("KubeletConfiguration")
    directory.upload(documents=[*documents, PROXY_CONFIG | zero("KubeProxyConfiguration")])
    expected = {}
    for name, old, new in zip(["kubelet-config", "kube-proxy"], plain[1:], stored(directory.api)[1:], strict=True):
        kept = [path for path, value in leaves(new).items() if leaves(old).get(path) != value]
        expected[f"ConfigMap {name}"] = sorted(kept)
    assert directory.changes() == expected


def test_kube_proxy_that_is_half_updated_or_deleted(kubeadm_directory):
    directory, api = kubeadm_directory, kubeadm_directory.api
    # As a run leaves it that is killed between the ConfigMap and the DaemonSet.
    api.change(f"{CONFIG_MAPS}/kube-proxy", {"metadata": {"annotations": {"installer/restart-pending": "true"}}})
    generation = api.call("GET", PROXY)["metadata"]["generation"]
    directory.apply()
    assert api.call("GET", PROXY)["metadata"]["generation"] == generation + 1
    assert directory.changes() == {}

    api.call("DELETE", PROXY)
    with directory.editing_kubeadm() as documents:
        documents.append(PROXY_CONFIG | {"mode": "nftables"})
    assert directory.changes() == {}


def test_changes_that_a_running_cluster_cannot_take(directory):
    with directory.editing_kubeadm() as documents:
        documents[1]["etcd"] = {"local": {"dataDir": "/var/lib/other"}}
        documents[1]["apiServer"]["extraArgs"] += [{"name": "service-account-issuer", "value": "https://example.com"}]
    refusal = directory.refusal()
    assert "etcd.local.dataDir cannot change" in refusal and "cannot be replaced in one step" in refusal
