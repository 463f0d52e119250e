import email
import json
import tomllib

import pytest
import yaml
from conftest import AWKWARD, example, run
from linux import in_node_root, written_files

KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIEFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFB me@laptop"


@pytest.mark.parametrize("os", ["flatcar", "fedora-coreos", "ubuntu", "debian"])
def test_every_os_is_valid_with_every_setting(create, os):
    config = example("kubernetes")
    node = {
        "os": os,
        "labels": {"a": "yes"},
        "taints": [{"key": "b", "effect": "NoExecute"}],
        "maxPods": 9,
        "kubeletExtraArgs": {"v": "2"},
        "managementUser": "capk",
        "preBootstrapCommands": [AWKWARD],
    }
    for pool in config["controlPlane"], config["compute"][0]:
        pool.update(node=node, hosts=[{"name": pool["name"] + "-0", "addresses": [f"192.0.2.{pool['replicas']}/24"]}])
    config.update(
        sshKey=KEY,
        proxy={"httpsProxy": "http://me:p%25s@proxy.example.com:3128"},
        additionalTrustBundle=example("eks")["existingCluster"]["certificateAuthority"],
        imageDigestSources=[{"source": "registry.k8s.io", "mirrors": ["mirror.example.com/k8s"]}],
    )
    folder = create(config)
    paths = [*folder.glob("user-data/*"), *folder.glob("hosts/*")]
    assert len(paths) == 5
    for path in paths:
        if path.suffix == ".ign":
            result = run("ignition-validate", path)
            assert result.stdout + result.stderr == ""
        else:
            assert b"Valid schema" in in_node_root("cloud-init schema -c /tmp/input", path.read_bytes())
        files = written_files(path)
        in_node_root("kubeadm config validate --config /tmp/input", files["/etc/installer/kubeadm.yaml"])
        assert files["/etc/installer/steps/30-pre-000.sh"].decode() == AWKWARD + "\n"
        assert KEY in path.read_text()
        assert any(content.startswith(b"-----BEGIN CERT") for name, content in files.items() if "installer-0" in name)
        mirrors = [content for name, content in files.items() if "certs.d" in name or "registries.conf" in name]
        assert "mirror.example.com" in str(tomllib.loads(mirrors[0].decode()))


def test_containerd_accepts_its_config_and_learns_of_mirrors(create):
    config = example("kubernetes")
    config["imageDigestSources"] = [{"source": "registry.k8s.io", "mirrors": ["mirror.example.com"]}]
    files = written_files(create(config) / "user-data/worker.yaml")
    dump = in_node_root("containerd --config /tmp/input config dump", files["/etc/installer/containerd.toml"])
    assert b"SystemdCgroup = true" in dump
    step = "mount -t tmpfs tmpfs /etc/containerd && mkdir /etc/containerd/certs.d && "
    step += "KUBERNETES_VERSION=1.34.3 IMAGE_REPOSITORY=own.example.com bash -e /tmp/input && containerd config dump"
    settings = tomllib.loads(in_node_root(step, files["/etc/installer/steps/35-registries.sh"]).decode())
    plugin = settings["plugins"]["io.containerd.grpc.v1.cri"]
    assert plugin["registry"]["config_path"] == "/etc/containerd/certs.d"
    assert plugin["sandbox_image"] == "own.example.com/pause:3.10.1"


@pytest.mark.parametrize("damage", ["", "echo other >$image", "sed -i s/kubernetes/other/ $sums", "rm $sums"])
def test_flatcar_installs_only_an_extension_with_the_published_checksum(create, damage):
    step = written_files(create(example("kubernetes")) / "user-data/init.ign")[
        "/etc/installer/steps/20-install-flatcar.sh"
    ]
    script = f"""
    for folder in /etc /opt; do mount -t tmpfs tmpfs $folder; done
    mkdir -p /tmp/extensions/kubernetes /tmp/bin; ln -s /bin/true /tmp/bin/systemctl; ln -s /usr/bin/mawk /tmp/bin/awk
    cd /tmp/extensions; image=kubernetes-v1.34.3-$(uname -m | sed 's/x86_64/x86-64/; s/aarch64/arm64/').raw
    sums=kubernetes/SHA256SUMS; echo program | tee $image >older.raw; sha256sum older.raw $image >$sums
    mkdir /etc/containerd; echo own >/etc/containerd/config.toml
    {damage}
    PATH=/tmp/bin:$PATH PACKAGE_URL=file:///tmp KUBERNETES_VERSION=1.34.3 bash -e /tmp/input >&2
    cat /etc/extensions/kubernetes.raw || echo refused
    """
    assert in_node_root(script, step) == (b"refused\n" if damage else b"program\n")


def test_eks_linux_files_parse_and_keep_their_values(create):
    config = example("eks")
    config["compute"][0]["node"].update(maxPods=9, preBootstrapCommands=["--BOUNDARY", AWKWARD])
    config["compute"][1]["node"].update(labels={"example.com/a.b": "c"})
    folder = create(config)
    parts = email.message_from_bytes((folder / "user-data/linux.mime").read_bytes()).get_payload()
    texts = {part.get_content_type(): part.get_payload(decode=True).decode() for part in parts}
    assert yaml.safe_load(texts["application/node.eks.aws"])["spec"]["kubelet"]["config"]["maxPods"] == 9
    assert AWKWARD in texts["text/x-shellscript"]
    settings = tomllib.loads((folder / "user-data/rocket.toml").read_text())["settings"]["kubernetes"]
    assert settings["node-labels"] == {"example.com/a.b": "c"}


def test_openshift_host_and_pointer_files_are_valid(create):
    config = example("openshift")
    config["compute"][0]["hosts"] = [{"name": "w-0", "addresses": ["192.0.2.9/24"], "gateway": "192.0.2.1"}]
    config["pointerURL"] = "https://files.example.com/demo"
    folder = create(config)
    for name in "hosts/w-0.ign", "pointers/bootstrap.ign":
        result = run("ignition-validate", folder / name)
        assert result.stdout + result.stderr == ""
        assert json.loads((folder / name).read_text())["ignition"]["version"] == "3.2.0"
