"""Runs the step that records what a node was made from, against an API server that limits kubelets as kubeadm's does."""

import hashlib
import shutil
import subprocess

import pytest
import yaml
from api_server import ApiServer
from conftest import example, run
from linux import written_files

CONFIG_MAPS = "/api/v1/namespaces/kube-system/configmaps/"


class StrictServer(ApiServer):
    """An API server with RBAC, the Node authorizer and NodeRestriction."""

    def start(self):
        self.write_kubeconfig("root", "/O=system:masters/CN=root")
        self.context.load_cert_chain(self.folder / "root.crt", self.folder / "root.key")
        super().start()

    def write_kubeconfig(self, name, subject):
        issue = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -CA ca.crt -CAkey ca.key "
            f"-addext basicConstraints=CA:FALSE -subj {subject} -keyout {name}.key -out {name}.crt"
        )
        run(*issue.split(), cwd=self.folder)
        cluster = {"server": self.url, "certificate-authority": f"{self.folder}/ca.crt"}
        user = {"client-certificate": f"{self.folder}/{name}.crt", "client-key": f"{self.folder}/{name}.key"}
        config = {
            "current-context": "a",
            "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
            "clusters": [{"name": "a", "cluster": cluster}],
            "users": [{"name": "a", "user": user}],
        }
        (self.folder / f"{name}.conf").write_text(yaml.safe_dump(config))


@pytest.fixture
def files(create):
    config = example("kubernetes") | {"compute": [{"name": "worker", "node": {"labels": {"a": "b"}}}]}
    return written_files(create(config) / "user-data/worker.ign")


@pytest.fixture
def server(files, tmp_path):
    """A server with the Node `renamed`, whose files are in the server's folder."""
    folder = tmp_path / "server"
    folder.mkdir()
    flags = "--authorization-mode=Node,RBAC --enable-admission-plugins=NodeRestriction"
    server = StrictServer(folder, tmp_path, "ca", "ca", flags=flags)
    try:
        server.write_kubeconfig("kubelet", "/O=system:nodes/CN=system:node:renamed")
        server.node("renamed", "198.51.100.20")
        (folder / "record.json").write_bytes(files["/etc/installer/record.json"])
        yield server
    finally:
        server.close()


def run_step(files, folder, **options):
    script = files["/etc/installer/steps/55-record.sh"].decode()
    for on_node in ["/etc/kubernetes", "/etc/installer"]:
        script = script.replace(on_node, str(folder))
    command = [shutil.which("bash") or "bash", "-ec", f"export HOME={folder}\n{script}"]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False, **options)


def test_a_kubelet_records_the_exact_config_maps_or_nothing(files, server):
    def annotations():
        found = server.call("GET", "/api/v1/nodes/renamed")["metadata"].get("annotations", {})
        return {name: value for name, value in found.items() if name.startswith("installer/")}

    def digest(name, key):
        return hashlib.sha256(server.call("GET", CONFIG_MAPS + name)["data"][key].encode()).hexdigest()

    def expected():
        return {
            "installer/made-from": files["/etc/installer/record.json"].decode().strip(),
            "installer/kubeadm-config": digest("kubeadm-config", "ClusterConfiguration"),
            "installer/kubelet-config": digest("kubelet-config", "kubelet"),
        }

    assert run_step(files, server.folder).returncode != 0
    assert annotations() == {}

    # The only rights that the kubelet gets are those that kubeadm gives it here.
    common = {"apiVersion": "kubeadm.k8s.io/v1beta4"}
    init = {
        "kind": "InitConfiguration",
        "localAPIEndpoint": {"advertiseAddress": "198.51.100.20"},
        "nodeRegistration": {"name": "renamed", "criSocket": "unix:///run/no-runtime.sock"},
    }
    cluster = {"kind": "ClusterConfiguration", "kubernetesVersion": "v1.34.3", "certificatesDir": f"{server.folder}/no"}
    (server.folder / "init.yaml").write_text(yaml.safe_dump_all([common | init, common | cluster]))
    upload = "kubeadm init phase upload-config all --config init.yaml --kubeconfig root.conf"
    run(*upload.split(), cwd=server.folder)
    result = run_step(files, server.folder)
    assert result.returncode == 0, result.stderr
    assert annotations() == expected()

    # A rerun replaces the annotations, and white space at the end of a text counts.
    server.put("v1", "ConfigMap", "kube-system/kubelet-config", data={"kubelet": "a: <b> é\n\n"})
    assert run_step(files, server.folder).returncode == 0
    recorded = annotations()
    assert recorded == expected()

    server.put("v1", "ConfigMap", "kube-system/kubelet-config", data={"kubelet": ""})
    result = run_step(files, server.folder)
    assert result.returncode != 0
    assert "kubelet-config.kubelet is empty" in result.stdout
    assert annotations() == recorded


def test_an_image_without_kubectl_goes_on(files, tmp_path):
    result = run_step(files, tmp_path, env={"PATH": str(tmp_path)})
    assert result.returncode == 0
    assert "no kubectl" in result.stdout
