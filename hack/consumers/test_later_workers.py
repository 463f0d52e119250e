"""pin --from-cluster and status --live on OpenShift, against a real kube-apiserver and the real Ignition."""

import base64
import fcntl
import gzip
import hashlib
import json
import os
import re
import shutil
import ssl
import subprocess
import threading
import time
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import yaml
from api_server import ApiServer
from conftest import INSTALLER, example, run
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

IGNITION = "/usr/lib/dracut/modules.d/30ignition/ignition"
SECRET = "openshift-machine-api/worker-user-data-managed"
BOOT_IMAGES = "openshift-machine-config-operator/coreos-bootimages"
SERVER_CA = "openshift-machine-config-operator/machine-config-server-ca"
USER_DATA = "openshift/99_openshift-cluster-api_{}-user-data-secret.yaml"
NOT_APPLIED = "manifests-not-applied"
OPERATOR = "machineconfiguration.openshift.io"
PIN, CREATE = "pin --from-cluster", "create ignition-configs"
NOW = datetime.now(UTC)


class Issued:
    """A CA, or with `issuer` a certificate for localhost."""

    def __init__(self, name, issuer=None, days=3650):
        self.key = ec.generate_private_key(ec.SECP256R1())
        self.name = x509.Name.from_rfc4514_string(f"CN={name}")
        signer, end = issuer or self, NOW + timedelta(days=days)
        builder = x509.CertificateBuilder(
            signer.name, self.name, self.key.public_key(), x509.random_serial_number(), end - timedelta(days=3651), end
        )
        builder = builder.add_extension(x509.BasicConstraints(ca=not issuer, path_length=None), critical=True)
        builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        self.pem = builder.sign(signer.key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM).decode()
        self.key_pem = self.key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        ).decode()


NEW_CA, OWN_CA = Issued("new-signer"), Issued("own")


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def resource(pem):
    return {"source": f"data:text/plain;charset=utf-8;base64,{encoded(pem)}"}


def image(version):
    return f"quay.io/openshift-release-dev/ocp-release@sha256:{version.encode().hex():0>64}"


def stream(name):
    return {"stream": name, "architectures": {"x86_64": {}}}


def host(name, last):
    address = f"198.51.100.{last}/24"
    return {"name": name, "addresses": [address], "gateway": "198.51.100.1", "nameservers": ["198.51.100.1"]}


def installer(folder, command, status=0, program=INSTALLER, **variables):
    result = run(program, *command.split(), cwd=folder, status=status, env={"PATH": os.environ["PATH"], **variables})
    return result.stdout + result.stderr


def live(folder):
    return json.loads(run(INSTALLER, "status", "--live", "--output=json", cwd=folder).stdout)["live"]


def read(folder, path):
    return json.loads((folder / path).read_text())


def configure(folder, **fields):
    path = folder / "install-config.yaml"
    config = yaml.safe_load(path.read_text()) | fields
    path.write_text(yaml.safe_dump({key: value for key, value in config.items() if value is not None}))


def trusted(folder, path):
    entries = read(folder, path)["ignition"]["security"]["tls"]["certificateAuthorities"]
    return [base64.b64decode(entry["source"].partition(",")[2]).decode() for entry in entries]


def root_ca(folder):
    return read(folder, "state/secrets.json")["identity"]["root-ca.crt"]


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def manifests(folder):
    paths = [*folder.glob("manifests/*"), *folder.glob("openshift/*")]
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def add_file(folder, path, text):
    """Edits an Ignition config, so that it writes a file."""
    config = read(folder, path)
    config.setdefault("storage", {}).setdefault("files", []).append(
        {"path": f"/etc/{text}", "contents": {"source": f"data:,{text}"}}
    )
    (folder / path).write_text(json.dumps(config))


def boot_images(folder):
    return json.loads(run(INSTALLER, "coreos", "print-stream-json", cwd=folder).stdout)


def set_user_data(api, text):
    api.put("v1", "Secret", SECRET, data={"disableTemplating": encoded("true\n"), "userData": encoded(text)})


def set_pointer(api, bundle, version="3.5.0"):
    """Writes the Secret in the form that the machine config operator gives it."""
    merge = [{"source": "https://api-int.example.com:22623/config/worker", "verification": {}}]
    security = {"tls": {"certificateAuthorities": [resource(bundle) | {"verification": {}}]}}
    set_user_data(api, json.dumps({"ignition": {"config": {"merge": merge}, "security": security, "version": version}}))


def set_release(api, folder, *versions, begun=None, architecture="amd64", cluster_id=None):
    """Writes a ClusterVersion that has completed `versions`, with the newest first."""
    states = [("Partial", begun)] * bool(begun) + [("Completed", version) for version in versions]
    history = [{"state": state, "version": version, "image": image(version)} for state, version in states]
    loaded = f'Payload loaded version="{states[0][1]}" image="{image(states[0][1])}" architecture="{architecture}"'
    status = {"history": history, "conditions": [{"type": "ReleaseAccepted", "status": "True", "message": loaded}]}
    spec = {"clusterID": cluster_id or read(folder, "metadata.json")["clusterID"]}
    api.put("config.openshift.io/v1", "ClusterVersion", "version", spec=spec, status=status)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    config = example("openshift") | {
        "release": "4.20.8",
        "pointerURL": "http://198.51.100.2",
        "allow": ["address-on-any-link", "no-release-login", "placeholder-pull-secret", "placeholder-value"],
        "networking": {"machineNetwork": [{"cidr": "198.51.100.0/24"}]},
        "controlPlane": {"name": "master", "replicas": 1, "hosts": [host("m", 10)]},
        "compute": [{"name": "worker", "replicas": 1, "hosts": [host("w", 20)]}],
    }
    (folder / "install-config.yaml").write_text(yaml.safe_dump(config))
    installer(folder, CREATE)
    return folder


@pytest.fixture(scope="module")
def api(made, tmp_path_factory):
    names = ["kube-apiserver-lb-signer", "admin-kubeconfig-signer"]
    server = ApiServer(tmp_path_factory.mktemp("api"), made, *names, flags="--authorization-mode=RBAC")
    server.define("config.openshift.io", "ClusterVersion")
    for kind in ["MachineConfigPool", "OSImageStream"]:
        server.define(OPERATOR, kind)
    for name in [SECRET, BOOT_IMAGES]:
        server.put("v1", "Namespace", name.partition("/")[0])
    yield server
    server.close()


@pytest.fixture
def folder(made, api, tmp_path):
    """A directory whose cluster has been upgraded from 4.20.8 to 4.21.5, and has a new CA."""
    folder = shutil.copytree(made, tmp_path / "cluster")
    path = folder / "auth/kubeconfig"
    path.write_text(re.sub("server: .*", f"server: {api.url}", path.read_text()))
    set_release(api, folder, "4.21.5", "4.20.8")
    set_pointer(api, NEW_CA.pem)
    api.put("v1", "ConfigMap", BOOT_IMAGES, data={"releaseVersion": "4.21.5", "stream": json.dumps(stream("later"))})
    yield folder
    for collection in [
        "/api/v1/nodes",
        f"/api/v1/namespaces/{SERVER_CA.partition('/')[0]}/configmaps",
        f"/apis/{OPERATOR}/v1/machineconfigpools",
        f"/apis/{OPERATOR}/v1/osimagestreams",
    ]:
        api.call("DELETE", collection)


@pytest.fixture
def pinned(folder):
    configure(folder, release=None)
    installer(folder, PIN)
    installer(folder, CREATE)
    return folder


@pytest.fixture
def config_server(tmp_path):
    """The URL of a server that has a certificate from the new CA, and gives out a config with one user."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"ignition": {"version": "3.2.0"}, "passwd": {"users": [{"name": "served"}]}}')

    served = Issued("localhost", NEW_CA)
    (tmp_path / "served.pem").write_text(served.pem + served.key_pem)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "served.pem")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"https://localhost:{server.server_port}/config/worker"
        server.shutdown()


def fetch(path, scratch):
    """Runs Ignition's first stage on a file. Returns the config that it has put together, or else its log."""
    cache = scratch / "fetched.json"
    cache.unlink(missing_ok=True)
    command = [IGNITION, "-platform=file", "-stage=fetch", "-log-to-stdout", f"-root={scratch}"]
    command += [f"-config-cache={cache}", f"-state-file={scratch}/state", f"-neednet={scratch}/neednet"]
    environment = {"IGNITION_CONFIG_FILE": str(path)}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60, check=False)
    return json.loads(cache.read_text()) if result.returncode == 0 else result.stdout


def test_the_next_host_fetches_its_config_from_a_server_with_the_new_ca(api, folder, config_server, tmp_path):
    worker = read(folder, "worker.ign")
    worker["ignition"]["config"]["merge"][0]["source"] = config_server
    worker["ignition"]["timeouts"] = {"httpTotal": 3}
    worker["ignition"]["security"]["tls"]["certificateAuthorities"].append(resource(OWN_CA.pem))
    worker["storage"] = {"files": [{"path": "/etc/motd", "contents": {"source": "data:,mine"}}]}
    (folder / "worker.ign").write_text(json.dumps(worker, indent=2))
    configure(folder, installed=True, release=None)
    installer(folder, CREATE, INSTALLER_RELEASE="4.20.8")
    keys = (folder / "state/secrets.json").read_bytes()
    # This is the newest version that Debian's Ignition reads.
    set_pointer(api, NEW_CA.pem, "3.3.0")
    assert "unknown authority" in fetch(folder / "hosts/w.ign", tmp_path)
    assert "installer status --live" in installer(folder, "status")
    said = installer(folder, "status --live")
    for part in ["a new CA, new-signer", "no longer has the CA root-ca", "version 3.3.0", "runs 4.21.5", PIN]:
        assert part in said
    assert (live(folder)["upToDate"], live(folder)["pin"]["state"]) == (False, "pin-needed")

    configure(folder, compute=[{"name": "worker", "replicas": 2, "hosts": [host("w", 20), host("next", 21)]}])
    installer(folder, PIN)
    state = live(folder)["pin"]
    assert (state["state"], state["reasons"]) == ("create-needed", [])
    assert set(state["staleFiles"]) == {"master.ign", "worker.ign", "hosts/m.ign", "hosts/w.ign", "hosts/next.ign"}
    # The cluster's copy of the config has the earlier number of replicas.
    assert "changes to the manifests are not applied automatically" in installer(folder, CREATE)
    fetched = fetch(folder / "hosts/next.ign", tmp_path)
    assert [user["name"] for user in fetched["passwd"]["users"]] == ["served"]
    assert {"/etc/motd", "/etc/hostname"} <= {file["path"] for file in fetched["storage"]["files"]}
    assert trusted(folder, "worker.ign") == trusted(folder, "hosts/next.ign") == [NEW_CA.pem, OWN_CA.pem]
    assert trusted(folder, "master.ign") == [NEW_CA.pem]
    assert read(folder, "hosts/next.ign")["ignition"]["version"] == "3.3.0"
    assert (folder / "state/secrets.json").read_bytes() == keys
    assert boot_images(folder) == stream("later")
    assert (live(folder)["upToDate"], live(folder)["pin"]["state"]) == (True, "current")

    before = files(folder)
    assert "Nothing changed" in installer(folder, PIN)
    assert files(folder) == before

    # A boot image that is too old for the cluster's version works once the user has set an older one.
    set_pointer(api, NEW_CA.pem, "3.5.0")
    installer(folder, PIN)
    installer(folder, CREATE)
    assert "unsupported config version" in fetch(folder / "hosts/next.ign", tmp_path)
    (folder / "worker.ign").write_text((folder / "worker.ign").read_text().replace("3.5.0", "3.2.0"))
    set_pointer(api, NEW_CA.pem, "3.6.0")
    installer(folder, PIN)
    installer(folder, CREATE)
    assert fetch(folder / "hosts/next.ign", tmp_path)["passwd"] == fetched["passwd"]
    assert live(folder)["pin"]["state"] == "current"


def test_the_clusters_release_wins_over_the_configs(api, folder):
    set_release(api, folder, "4.21.5", "4.20.8", begun="4.22.1", architecture="Multi")
    assert "being updated to 4.22.1" in installer(folder, PIN)
    pin = read(folder, "release.json")
    assert (pin["version"], pin["image"], pin["architecture"]) == ("4.21.5", image("4.21.5"), "multi")
    said = installer(folder, CREATE)
    assert "for OpenShift 4.21.5 on amd64. The manifests are still those generated for 4.20.8." in said
    assert "release-mismatch" not in said
    assert not (folder / "bootstrap.ign").exists()
    assert live(folder)["release"] == {"version": "4.21.5", "image": image("4.21.5"), "updatingTo": "4.22.1"}
    configure(folder, release="4.21.9")
    assert "is 4.21.9, but the files are for the running cluster" in installer(folder, CREATE)
    assert "v4.20.8" in (folder / "openshift/openshift-install-manifests.yaml").read_text()

    # Naming the cluster's release asks for its manifests.
    configure(folder, release="4.21.5")
    assert NOT_APPLIED in installer(folder, CREATE)
    assert "v4.21.5" in (folder / "openshift/openshift-install-manifests.yaml").read_text()


def test_an_upgrade_changes_no_manifest_but_the_user_data_secrets(api, folder, tmp_path):
    config = example("vsphere") | {"release": "4.18.20", "machineAPI": True}
    config["allow"] = ["no-release-login", "placeholder-pull-secret", "placeholder-value"]
    own = tmp_path / "vsphere"
    own.mkdir()
    (own / "install-config.yaml").write_text(yaml.safe_dump(config))
    installer(own, CREATE)
    machines = next(own.glob("openshift/*worker-machineset*"))
    assert "-rhcos-main-main" in machines.read_text()
    machines.write_text(machines.read_text().replace("-rhcos-main-main", "-mine"))
    installer(own, CREATE)
    configure(own, release=None)
    before = manifests(own)
    for version, authority in [("4.20.8", NEW_CA), ("5.0.1", OWN_CA)]:
        set_release(api, own, version, "4.18.20")
        set_pointer(api, authority.pem)
        installer(own, f"{PIN} --kubeconfig {folder}/auth/kubeconfig")
        said = installer(own, CREATE)
        assert f"for OpenShift {version}" in said
        assert NOT_APPLIED not in said
        assert trusted(own, "worker.ign") == [authority.pem]
        after = manifests(own)
        changed = {path for path in before | after if before.get(path) != after.get(path)}
        assert changed == {USER_DATA.format("master"), USER_DATA.format("worker")}
        user_data = json.loads(base64.b64decode(yaml.safe_load(after[USER_DATA.format("worker")])["data"]["userData"]))
        assert user_data["ignition"]["security"] == read(own, "worker.ign")["ignition"]["security"]
        assert user_data["ignition"]["version"] == "3.2.0"


def append(path, text):
    path.write_text(path.read_text() + text)


CONFIG_MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: late, namespace: default}\n"
SSH_KEY = "ssh-ed25519 " + base64.b64encode(b"\0\0\0\x0bssh-ed25519\0\0\0\x20" + bytes(range(32))).decode()
IMMUTABLE = "immutable: true\n"
CHANGES = {
    "config": (lambda folder: configure(folder, sshKey=SSH_KEY), "changes to the manifests"),
    "added": (lambda folder: (folder / "manifests/late.yaml").write_text(CONFIG_MAP), "changes to the manifests"),
    "edited": (lambda folder: append(folder / "manifests/cluster-config.yaml", IMMUTABLE), "changes to the manifests"),
    "secret": (lambda folder: append(folder / USER_DATA.format("worker"), IMMUTABLE), "changes to the manifests"),
    "deleted": (lambda folder: (folder / USER_DATA.format("master")).unlink(), "changes to the manifests"),
    "role": (lambda folder: add_file(folder, "worker.ign", "new"), "worker.ign: is edited"),
    "host": (lambda folder: add_file(folder, "hosts/w.ign", "new"), "the machines' user-data"),
}


@pytest.mark.parametrize("change", [None, *CHANGES])
def test_the_run_after_a_pin_warns_of_the_users_new_changes_only(folder, change):
    configure(folder, installed=True)
    add_file(folder, "worker.ign", "old")
    add_file(folder, "hosts/m.ign", "old")
    append(folder / "openshift/openshift-install-manifests.yaml", IMMUTABLE)
    installer(folder, CREATE)
    if change:
        CHANGES[change][0](folder)
    installer(folder, PIN)
    warnings = [line for line in installer(folder, CREATE).splitlines() if NOT_APPLIED in line]
    assert any(CHANGES[change][1] in line for line in warnings) if change else not warnings, warnings
    assert NOT_APPLIED not in installer(folder, CREATE)


def test_the_pointers_and_the_delivery_files_follow_a_pin(folder):
    configure(folder, installed=True, outputs=["guestinfo"])
    installer(folder, CREATE)
    installer(folder, PIN)
    assert NOT_APPLIED not in installer(folder, CREATE)
    assert trusted(folder, "hosts/w.ign") == [NEW_CA.pem]
    content = (folder / "hosts/w.ign").read_bytes()
    (target,) = read(folder, "pointers/w.ign")["ignition"]["config"]["merge"]
    algorithm, digest = target["verification"]["hash"].split("-")
    assert hashlib.new(algorithm, content).hexdigest() == digest
    settings = read(folder, "delivery/w.guestinfo.json")
    delivered = base64.b64decode(settings["guestinfo.ignition.config.data"])
    if "gzip" in settings["guestinfo.ignition.config.data.encoding"]:
        delivered = gzip.decompress(delivered)
    assert delivered == content


def test_a_ca_that_oc_has_replaced_on_4_18_is_recorded(api, folder):
    """That release's operator keeps the installer's CA in its Secret."""
    set_pointer(api, root_ca(folder), "3.4.0")
    installer(folder, PIN)
    installer(folder, CREATE)
    api.put("v1", "ConfigMap", SERVER_CA, data={"ca-bundle.crt": NEW_CA.pem})
    state = live(folder)["pin"]
    assert (state["state"], state["reasons"]) == ("pin-needed", ["the cluster has a new CA, new-signer"])
    for bundle in [NEW_CA.pem, NEW_CA.pem + root_ca(folder)]:
        api.put("v1", "ConfigMap", SERVER_CA, data={"ca-bundle.crt": bundle})
        installer(folder, PIN)
        installer(folder, CREATE)
        assert trusted(folder, "hosts/w.ign") == [root_ca(folder) + NEW_CA.pem]
    api.put("v1", "ConfigMap", SERVER_CA, data={"ca-bundle.crt": "damaged"})
    assert f"{SERVER_CA} has a CA that is not in PEM" in installer(folder, PIN, status=1)


def test_a_new_cluster_needs_no_pin_for_its_later_ignition_version(api, folder):
    set_release(api, folder, "4.20.8")
    set_pointer(api, root_ca(folder))
    state = live(folder)
    assert (state["upToDate"], state["pin"]["state"]) == (True, "current")
    assert state["pin"]["reasons"] == ["the cluster uses Ignition version 3.5.0, but this directory uses 3.2.0"]
    assert "Ignition version 3.5.0" in installer(folder, "status --live")
    installer(folder, PIN)
    assert NOT_APPLIED not in installer(folder, CREATE)
    set_pointer(api, root_ca(folder), "3.4.0")
    assert live(folder)["pin"]["state"] == "pin-needed"


def test_a_file_that_was_given_the_clusters_ca_by_hand_does_not_lack_it(folder):
    worker = read(folder, "worker.ign")
    worker["ignition"]["security"]["tls"]["certificateAuthorities"] = [resource(NEW_CA.pem)]
    (folder / "worker.ign").write_text(json.dumps(worker))
    assert live(folder)["pin"]["editedFiles"] == []


def test_a_directory_whose_lock_has_no_settings_can_be_pinned(folder):
    """The first release wrote neither section."""
    lock = read(folder, "state/lock.json")
    del lock["remembered"], lock["public"]
    (folder / "state/lock.json").write_text(json.dumps(lock))
    assert live(folder)["pin"]["state"] == "pin-needed"
    installer(folder, PIN)
    installer(folder, CREATE)
    assert trusted(folder, "worker.ign") == [NEW_CA.pem]


@pytest.mark.parametrize("lock", [fcntl.LOCK_EX, fcntl.LOCK_SH])
def test_the_timeout_ends_the_wait_for_another_run(folder, lock):
    before, handle = files(folder), os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(handle, lock)
        assert "another run was still using it" in installer(folder, f"{PIN} --timeout 3s", status=1)
    finally:
        os.close(handle)
    assert files(folder) == before


def test_an_unknown_stream_gets_its_own_boot_images_or_none(api, folder):
    set_release(api, folder, "5.0.1")
    streams = {name: stream(name) for name in ["rhel-9", "rhel-10", "rhel-11"]}
    data = {"stream": json.dumps(streams["rhel-9"]), "streams": json.dumps(streams)}
    api.put("v1", "ConfigMap", BOOT_IMAGES, data=data)
    api.put(f"{OPERATOR}/v1", "OSImageStream", "cluster", status={"defaultStream": "rhel-11"})
    installer(folder, PIN)
    assert boot_images(folder) == streams["rhel-11"]
    assert live(folder)["pin"]["reasons"] == []
    api.put(f"{OPERATOR}/v1", "OSImageStream", "cluster", status={"defaultStream": "rhel-12"})
    assert live(folder)["pin"]["reasons"] == ["the cluster's workers have the OS image stream rhel-12"]
    assert "lists no boot images" in installer(folder, PIN)
    assert read(folder, "release.json")["stream"] is None


@pytest.mark.parametrize(("version", "given", "written"), [("4.16.30", "3.4.0", "3.4.0"), ("5.9.1", "3.9.0", "3.6.0")])
def test_a_cluster_of_an_unsupported_release_gets_workers(api, folder, version, given, written):
    set_release(api, folder, version, architecture="")
    set_pointer(api, NEW_CA.pem, given)
    configure(folder, release=None)
    installer(folder, PIN)
    installer(folder, CREATE)
    assert read(folder, "release.json")["architecture"] == "amd64"
    assert read(folder, "hosts/w.ign")["ignition"]["version"] == written
    assert live(folder)["pin"]["state"] == "current"


def test_the_boot_images_are_of_the_stream_that_the_workers_run(api, folder):
    set_release(api, folder, "5.0.1", "4.22.3")
    streams = {name: stream(name) for name in ["rhel-9", "rhel-10"]}
    api.put(
        "v1", "ConfigMap", BOOT_IMAGES, data={"stream": json.dumps(streams["rhel-9"]), "streams": json.dumps(streams)}
    )
    api.put(f"{OPERATOR}/v1", "OSImageStream", "cluster", status={"defaultStream": "rhel-9"})
    for name, images in streams.items():
        installer(folder, PIN)
        assert boot_images(folder) == images
        api.put(f"{OPERATOR}/v1", "MachineConfigPool", "worker", spec={"osImageStream": {"name": "rhel-10"}})
        assert bool(live(folder)["pin"]["reasons"]) == (name == "rhel-9")


def test_the_workers_stream_does_not_change_the_manifests(api, folder):
    configure(folder, release="5.0.1", osImageStream="rhel-9")
    installer(folder, CREATE)
    set_release(api, folder, "5.0.1")
    api.put(f"{OPERATOR}/v1", "MachineConfigPool", "worker", spec={"osImageStream": {"name": "rhel-10"}})
    installer(folder, PIN)
    assert "with rhel-10" in installer(folder, CREATE)
    assert "defaultStream: rhel-9" in (folder / "openshift/99_osimagestream.yaml").read_text()


def test_the_installed_release_is_not_forgotten_and_no_feature_set_is_advised(api, folder):
    configure(folder, release="4.22.9")
    installer(folder, CREATE)
    set_release(api, folder, "5.0.1", "4.22.9")
    installer(folder, PIN)
    configure(folder, osImageStream="rhel-10")
    refusal = installer(folder, CREATE, status=3)
    assert "set release to 5.0.1" in refusal and "featureSet" not in refusal
    configure(folder, release="5.0.1")
    installer(folder, CREATE)
    installer(folder, PIN)
    assert read(folder, "release.json")["cluster"]["installed"]["version"] == "4.22.9"


def test_no_machine_config_is_advised_for_an_older_ignition_version(pinned):
    config = read(pinned, "worker.ign")
    config["ignition"]["version"] = "3.2.0"
    (pinned / "worker.ign").write_text(json.dumps(config))
    assert "in that set's user-data Secret" in installer(pinned, CREATE)
    add_file(pinned, "worker.ign", "mine")
    assert "apply a MachineConfig" in installer(pinned, CREATE)


def test_no_release_is_advised_that_has_the_same_feature_gates(api, folder):
    configure(folder, release="4.22.1")
    installer(folder, CREATE)
    set_release(api, folder, "4.22.9", "4.22.1")
    installer(folder, PIN)
    for release in ["4.22.1", "4.22.9"]:
        configure(folder, release=release, osImageStream="rhel-10")
        assert "that the running cluster has" in installer(folder, CREATE, status=3)


def test_a_worker_of_another_architecture_joins_once_the_cluster_is_multi(api, folder):
    configure(folder, compute=[{"name": "worker", "architecture": "arm64", "replicas": 1, "hosts": [host("w", 20)]}])
    installer(folder, CREATE, status=3)
    set_release(api, folder, "4.21.5", "4.20.8", architecture="amd64")
    assert "move the cluster to the multi-architecture release" in installer(folder, PIN, status=3)
    set_release(api, folder, "4.21.5", "4.20.8", architecture="Multi")
    installer(folder, PIN)
    assert "arm64" in installer(folder, CREATE)


def test_only_the_certificates_of_a_bundle_are_recorded_and_an_old_one_may_expire(api, folder):
    bundle = Issued("expired", days=-1).pem + root_ca(folder) + NEW_CA.pem
    set_pointer(api, NEW_CA.key_pem + bundle)
    installer(folder, PIN)
    assert "PRIVATE" not in (folder / "release.json").read_text()
    installer(folder, CREATE)
    assert trusted(folder, "worker.ign") == [bundle]
    assert [entry["name"] for entry in live(folder)["certificates"]] == [
        "kube-apiserver",
        "expired",
        "root-ca",
        "new-signer",
    ]
    assert PIN in installer(folder, "status", INSTALLER_NOW=(NOW + timedelta(days=3000)).isoformat())
    assert PIN in installer(folder, CREATE, status=3, INSTALLER_NOW=(NOW + timedelta(days=3700)).isoformat())


def test_status_names_a_file_whose_edit_has_removed_the_ca(pinned):
    worker = read(pinned, "worker.ign")
    worker["ignition"]["security"]["tls"]["certificateAuthorities"] = [resource(OWN_CA.pem)]
    (pinned / "worker.ign").write_text(json.dumps(worker))
    installer(pinned, CREATE)
    state = live(pinned)["pin"]
    assert (state["state"], state["editedFiles"]) == ("edited", ["worker.ign"])


def test_hosts_have_the_state_that_their_nodes_show(api, pinned):
    names = ["w", "updating", "broken", "bare", "missing"]
    hosts = [host(name, 20 + index) for index, name in enumerate(names)]
    configure(pinned, compute=[{"name": "worker", "replicas": 5, "hosts": hosts}])
    for name, desired, state in [("w", "a", "Done"), ("updating", "b", "Working"), ("broken", "a", "Degraded")]:
        notes = {f"{OPERATOR}/currentConfig": "a", f"{OPERATOR}/desiredConfig": desired, f"{OPERATOR}/state": state}
        api.put("v1", "Node", name, metadata={"name": name, "annotations": notes})
    for name in ["bare", "stranger"]:
        api.node(name)
    hosts = live(pinned)["hosts"]
    assert hosts["w"] == {"state": "current", "pool": "worker", "reasons": [], "replace": False}
    states = [hosts[name]["state"] for name in [*names, "stranger"]]
    assert states == ["current", "stale", "stale", "unknown", "absent", "unlisted"]
    assert "stale     broken: its machine config daemon is Degraded" in installer(pinned, "status --live")


def test_a_clone_without_the_secrets_uses_the_pin(pinned):
    (pinned / "state/secrets.json").unlink()
    assert "stale-cluster-pin" not in installer(pinned, "validate")
    assert live(pinned)["pin"]["state"] == "unknown"
    assert "Nothing changed" in installer(pinned, PIN)


def test_a_reinstall_does_not_use_the_old_clusters_ca(pinned):
    configure(pinned, installed=False)
    assert "set it to true" in installer(pinned, PIN, status=3)
    for installed in [False, None, True]:
        configure(pinned, installed=installed)
        assert "the CA of an earlier cluster" in installer(pinned, CREATE)
        assert trusted(pinned, "master.ign") == [root_ca(pinned)]
        assert read(pinned, "master.ign")["ignition"]["version"] == "3.2.0"
    installer(pinned, PIN)
    installer(pinned, CREATE)
    assert trusted(pinned, "master.ign") == [NEW_CA.pem]
    configure(pinned, installed=False)
    installer(pinned, "rotate --all")
    assert trusted(pinned, "master.ign") == [root_ca(pinned)]


def test_a_copy_with_a_new_identity_does_not_use_the_ca(pinned, tmp_path):
    for name in ["install-config.yaml", "release.json"]:
        shutil.copy(pinned / name, tmp_path)
    assert "the CA of an earlier cluster" in installer(tmp_path, CREATE)
    assert trusted(tmp_path, "worker.ign") == [root_ca(tmp_path)]
    assert "does not belong to" in installer(tmp_path, f"{PIN} --kubeconfig {pinned}/auth/kubeconfig", status=3)


def test_the_directorys_ca_stays_while_the_bootstrap_file_does(folder):
    (folder / "openshift-install").symlink_to(INSTALLER)
    for command in PIN, CREATE:
        installer(folder, command, program="./openshift-install")
    assert (folder / "bootstrap.ign").exists()
    assert trusted(folder, "master.ign") == [NEW_CA.pem + root_ca(folder)]
    assert live(folder)["pin"]["state"] == "current"


def test_a_pin_that_is_damaged_or_has_lost_the_ca_is_refused_until_it_is_read_again(pinned):
    path = pinned / "release.json"
    good = read(pinned, "release.json")
    damages = [
        None,
        good["cluster"] | {"id": "another"},
        good["cluster"] | {"certificateAuthorities": []},
        good["cluster"] | {"certificateAuthorities": [NEW_CA.pem + NEW_CA.key_pem]},
        good["cluster"] | {"ignitionVersion": "2.2.0"},
        good["cluster"] | {"installed": {"version": "old"}},
    ]
    for text in ["<<<<<<< ours", *(json.dumps(good | {"cluster": cluster}) for cluster in damages)]:
        path.write_text(text)
        for command in CREATE, "pin --timeout 1s":
            assert "--from-cluster" in installer(pinned, command, status=3)
        installer(pinned, PIN)
        assert read(pinned, "release.json") == good
    path.unlink()
    assert PIN in installer(pinned, CREATE, status=3)


def test_what_cannot_be_pinned_changes_nothing(api, folder):
    def refused(status, cause, flags=""):
        before = files(folder)
        said = installer(folder, f"{PIN} {flags}", status=status)
        assert files(folder) == before
        said += installer(folder, f"status --live {flags}", status=status)
        assert said.count(cause) == 2
        assert "hunter2" not in said

    limited = yaml.safe_load((folder / "auth/kubeconfig").read_text())
    limited["users"][0]["user"]["as"] = "reader"
    (folder / "limited").write_text(yaml.safe_dump(limited))
    rbac = "rbac.authorization.k8s.io"
    rules = [{"apiGroups": ["config.openshift.io"], "resources": ["clusterversions"], "verbs": ["get"]}]
    api.put(f"{rbac}/v1", "ClusterRole", "reader", rules=rules)
    role = {"apiGroup": rbac, "kind": "ClusterRole", "name": "reader"}
    api.put(f"{rbac}/v1", "ClusterRoleBinding", "reader", roleRef=role, subjects=[{"kind": "User", "name": "reader"}])
    refused(1, f"cannot read the Secret {SECRET}", "--kubeconfig limited")

    for text, cause in [
        ("hunter2", "is not valid JSON"),
        ('{"ignition": {"version": "hunter2"}}', "is not an Ignition spec 3 config"),
        ('{"ignition": {"version": "3.5.0"}}', "contains no CA"),
    ]:
        set_user_data(api, text)
        refused(1, cause)
    set_pointer(api, "hunter2")
    refused(1, "has a CA that is not in PEM")
    api.call("DELETE", "/api/v1/namespaces/" + SECRET.replace("/", "/secrets/"))
    refused(1, "does not exist")
    set_release(api, folder, begun="4.20.8")
    refused(1, "has not completed its installation")
    set_release(api, folder, "4.21.5", cluster_id="another")
    refused(3, "does not belong to this install directory")
    installer(folder, "pin --kubeconfig limited", status=2)


def test_a_cluster_that_does_not_know_cluster_versions_is_refused(api, folder):
    definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
    api.call("DELETE", f"{definitions}/clusterversions.config.openshift.io")
    deadline = time.monotonic() + 60
    while "ClusterVersion" in json.dumps(api.call("GET", definitions)):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    try:
        for command in PIN, "status --live":
            assert "no ClusterVersion, so it is not OpenShift" in installer(folder, command, status=3)
    finally:
        api.define("config.openshift.io", "ClusterVersion")
