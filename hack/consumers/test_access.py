"""Follows docs/guides/access.md against a real kube-apiserver with RBAC: kubeconfigs, OIDC and the audit log."""

import base64
import json
import os
import re
import shutil
import ssl
import subprocess
import textwrap
import threading
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import yaml
from api_server import ApiServer
from conftest import INSTALLER, REPOSITORY, example, run
from linux import written_files

PAGE = (REPOSITORY / "docs/guides/access.md").read_text()
BINDING, OIDC, AUDIT = map(textwrap.dedent, re.findall(r"^ *```yaml\n(.*?)^ *```", PAGE, re.DOTALL | re.MULTILINE))
RBAC = "/apis/rbac.authorization.k8s.io/v1"


def unpadded(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


class Issuer(ThreadingHTTPServer):
    """An OpenID Connect provider that publishes one key. The same key serves TLS."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(self.server.pages[self.path]).encode())

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.url = f"https://127.0.0.1:{self.server_port}"
        self.key, self.certificate = folder / "issuer.key", folder / "issuer.crt"
        request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=issuer -addext subjectAltName=IP:127.0.0.1"
        run(*request.split(), "-keyout", self.key, "-out", self.certificate)
        modulus = run("openssl", "rsa", "-in", self.key, "-noout", "-modulus").stdout.strip().partition("=")[2]
        self.pages = {
            "/.well-known/openid-configuration": {"issuer": self.url, "jwks_uri": f"{self.url}/keys"},
            "/keys": {"keys": [{"kty": "RSA", "alg": "RS256", "e": "AQAB", "n": unpadded(bytes.fromhex(modulus))}]},
        }
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.certificate, self.key)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def token(self, **claims):
        claims = {"iss": self.url, "aud": "kubernetes", "exp": int(time.time()) + 600} | claims
        signed = ".".join(unpadded(json.dumps(part).encode()) for part in [{"alg": "RS256"}, claims])
        command = ["openssl", "dgst", "-sha256", "-sign", self.key]
        signature = subprocess.run(command, input=signed.encode(), capture_output=True, check=True).stdout
        return f"{signed}.{unpadded(signature)}"


def kubeconfig(install, *arguments, **variables):
    """Returns the path of a new kubeconfig from `create kubeconfig`."""
    printed = run(INSTALLER, "create", "kubeconfig", *arguments, cwd=install, env=os.environ | variables)
    path = install.parent / f"{time.monotonic_ns()}.kubeconfig"
    path.write_text(printed.stdout)
    return path


def kubectl(api, login, *arguments, status=0):
    options = [f"--kubeconfig={login}", f"--server={api.url}", f"--cache-dir={api.folder}/cache"]
    return run("kubectl", *options, *arguments, status=status, stdin=subprocess.DEVNULL)


def whoami(api, login, *arguments):
    user = json.loads(kubectl(api, login, "auth", "whoami", "--output=json", *arguments).stdout)["status"]["userInfo"]
    return user["username"], user["groups"]


def eventually(attempt):
    """Returns the result of `attempt`, once it no longer fails. The API server loads some settings after it starts."""
    deadline = time.monotonic() + 60
    while True:
        try:
            return attempt()
        except AssertionError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.5)


def bind(api, binding):
    """Creates the page's RoleBinding. No controller fills the role `edit` here, so it gets the rules of its parts."""
    for path in ["/api/v1/namespaces/default", f"{RBAC}/clusterroles/edit"]:
        api.until_there(path)
    rules = []
    for part in ["edit", "view"]:
        path = f"{RBAC}/clusterroles/system:aggregate-to-{part}"
        api.until_there(path)
        rules += api.call("GET", path)["rules"]
    api.call("PUT", f"{RBAC}/clusterroles/edit", api.call("GET", f"{RBAC}/clusterroles/edit") | {"rules": rules})
    api.call("POST", f"{RBAC}/namespaces/default/rolebindings", yaml.safe_load(binding))


def assert_is_a_developer(api, login, *options):
    """Asserts that the login can do what the page's binding allows, and no more."""
    eventually(lambda: kubectl(api, login, *options, "create", "configmap", f"test-{time.monotonic_ns()}"))
    for request in ["get secrets --namespace=kube-system", "get nodes", "create rolebinding a --clusterrole=admin"]:
        assert "forbidden" in kubectl(api, login, *options, *request.split(), status=1).stderr


def flags_on_node(files, root):
    """Writes a node's files below `root`, and returns the API server's added flags with their paths there."""
    for path, content in files.items():
        (root / path[1:]).parent.mkdir(parents=True, exist_ok=True)
        (root / path[1:]).write_bytes(content)
    documents = yaml.safe_load_all(files["/etc/installer/kubeadm.yaml"])
    server = next(document for document in documents if document["kind"] == "ClusterConfiguration")["apiServer"]
    for volume in server["extraVolumes"]:
        assert volume["hostPath"] == volume["mountPath"]
        if volume["pathType"] == "DirectoryOrCreate":
            (root / volume["hostPath"][1:]).mkdir(parents=True)
    mounted = ["/etc/kubernetes/pki", *(volume["mountPath"] for volume in server["extraVolumes"])]
    flags = []
    for flag in server["extraArgs"]:
        value = flag["value"]
        if value.startswith("/"):
            assert any(Path(value).is_relative_to(folder) for folder in mounted), value
            value = root / value[1:]
        flags.append(f"--{flag['name']}={value}")
    return flags


@pytest.fixture(scope="module")
def issuer(tmp_path_factory):
    with Issuer(tmp_path_factory.mktemp("issuer")) as server:
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def install(tmp_path_factory, issuer):
    """A directory in which all three guides have been followed."""
    folder = tmp_path_factory.mktemp("kubernetes") / "install"
    (folder / "manifests").mkdir(parents=True)
    (folder / "manifests/developers.yaml").write_text(BINDING)
    shutil.copy(issuer.certificate, folder / "issuer-ca.crt")
    config = example("kubernetes")
    for guide in map(yaml.safe_load, [OIDC.replace("https://login.example.com", issuer.url), AUDIT]):
        config["controlPlane"]["node"].setdefault("files", []).extend(guide["controlPlane"]["node"]["files"])
        config.setdefault("patches", []).extend(guide["patches"])
    (folder / "install-config.yaml").write_text(yaml.safe_dump(config))
    run(INSTALLER, "create", "user-data", "--strict", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def sealed(tmp_path_factory):
    """A directory whose identity sops has encrypted, and whose `pki.folder` has an intermediate CA with its chain."""
    folder = tmp_path_factory.mktemp("sealed") / "install"
    folder.mkdir()
    (folder / "install-config.yaml").write_text(yaml.safe_dump(example("kubernetes") | {"pki": {"folder": "pki"}}))
    script = f"""
        age-keygen -o ../age.key; echo "creation_rules: [{{age: $(age-keygen -y ../age.key)}}]" >.sops.yaml
        {INSTALLER} create pki
        new='openssl req -x509 -newkey rsa:2048 -nodes -days 999'
        $new -subj /DC=com/DC=example/CN=root -keyout ../root.key -out ../root.crt
        $new -subj /DC=com/DC=example/CN=team -CA ../root.crt -CAkey ../root.key -keyout pki/master/ca.key -out pki/master/ca.crt
        cat ../root.crt >>pki/master/ca.crt
        {INSTALLER} create user-data; SOPS_AGE_KEY_FILE=../age.key {INSTALLER} encrypt
    """
    run("bash", "-ec", script, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def api(tmp_path_factory, install, sealed):
    """An API server with the flags and files of `install`'s first node. It also trusts the CA of `sealed`'s nodes."""
    folder = tmp_path_factory.mktemp("api")
    files, other = (written_files(made / "user-data/init.ign") for made in [install, sealed])
    (folder / "both.crt").write_bytes(files["/etc/kubernetes/pki/ca.crt"] + other["/etc/kubernetes/pki/ca.crt"])
    flags = ["--authorization-mode=RBAC", "--client-ca-file=both.crt", *flags_on_node(files, folder / "node")]
    master = kubeconfig(install, "--user=root", "--group=system:masters", "--allow=system-identity")
    with closing(ApiServer(folder, install, "ca", "ca", master, " ".join(flags))) as server:
        bind(server, BINDING)
        yield server


def test_the_pages_kubeconfig_can_do_what_its_group_is_bound_to(api, install, tmp_path):
    (command,) = re.findall(r"^.*installer create kubeconfig.*$", PAGE, re.MULTILINE)
    environment = {"PATH": f"{Path(INSTALLER).parent}:{os.environ['PATH']}", "HOME": str(tmp_path)}
    run("bash", "-ec", command, cwd=install, env=environment)
    assert (tmp_path / "ann.kubeconfig").stat().st_mode & 0o777 == 0o600
    assert_is_a_developer(api, tmp_path / "ann.kubeconfig")
    assert "Forbidden" in kubectl(api, kubeconfig(install, "--user=ann"), "get", "configmaps", status=1).stderr


def test_every_group_arrives(api, install):
    groups = ["ops", "a", "cn=dev,ou=groups", "équipe verte", "z" * 200]
    login = kubeconfig(install, "--user=zoë@example.com", *(f"--group={group}" for group in groups))
    assert whoami(api, login) == ("zoë@example.com", [*groups, "system:authenticated"])


@pytest.mark.parametrize(("minutes", "is_valid"), [(-481, False), (-470, True), (3, True), (10, False)])
def test_a_certificate_works_only_during_its_lifetime(api, install, minutes, is_valid):
    signed_at = (datetime.now(UTC) + timedelta(minutes=minutes)).isoformat()
    login = kubeconfig(install, "--user=ann", INSTALLER_NOW=signed_at)
    answer = kubectl(api, login, "get", "--raw=/api", status=0 if is_valid else 1)
    assert is_valid or "Unauthorized" in answer.stderr


def test_an_intermediate_ca_signs_in_a_directory_that_sops_has_encrypted(api, sealed):
    assert not (sealed / "state/secrets.json").exists()
    login = kubeconfig(sealed, "--user=bob", SOPS_AGE_KEY_FILE=str(sealed.parent / "age.key"))
    assert whoami(api, login, f"--certificate-authority={api.folder}/ca.crt")[0] == "bob"
    refused = run(INSTALLER, "create", "kubeconfig", "--user=bob", cwd=sealed, status=3)
    assert "cannot be decrypted" in refused.stderr and not refused.stdout


def test_the_issuers_token_logs_in(api, issuer):
    bind(api, BINDING.replace("name: developers", 'name: "oidc:developers"'))
    claims = {"email": "eve@example.com", "email_verified": True, "groups": ["developers", "system:masters"]}
    options = [f"--certificate-authority={api.folder}/ca.crt", f"--token={issuer.token(**claims)}"]
    user = eventually(lambda: whoami(api, os.devnull, *options))
    assert user == ("oidc:eve@example.com", ["oidc:developers", "oidc:system:masters", "system:authenticated"])
    assert_is_a_developer(api, os.devnull, *options)
    for_another_client = f"--token={issuer.token(**claims, aud='other')}"
    assert (
        "Unauthorized" in kubectl(api, os.devnull, options[0], for_another_client, "get", "--raw=/api", status=1).stderr
    )


def test_the_audit_log_names_the_user_and_holds_no_secret(api, install):
    login = kubeconfig(install, "--user=carl", "--group=developers")
    eventually(lambda: kubectl(api, login, "create", "secret", "generic", "audited", "--from-literal=a=canary-value"))
    log = api.folder / "node/var/log/kubernetes/audit.log"

    def find_event():
        # The last line may be incomplete.
        events = map(json.loads, log.read_text().split("\n")[:-1])
        found = [event for event in events if event.get("objectRef", {}).get("name") == "audited"]
        assert found
        return found[-1]

    event = eventually(find_event)
    assert (event["user"]["username"], event["verb"], event["responseStatus"]["code"]) == ("carl", "create", 201)
    assert base64.b64encode(b"canary-value").decode() not in log.read_text()


def test_openshifts_admin_bundle_accepts_a_kubeconfig(tmp_path):
    install, folder = tmp_path / "install", tmp_path / "api"
    run(INSTALLER, "create", "ignition-configs", "--example=openshift", f"--dir={install}")
    folder.mkdir()
    bundle = written_files(install / "bootstrap.ign")["/opt/openshift/tls/admin-kubeconfig-ca-bundle.crt"]
    (folder / "bundle.crt").write_bytes(bundle)
    flags = "--authorization-mode=RBAC --client-ca-file=bundle.crt"
    with closing(ApiServer(folder, install, "kube-apiserver-lb-signer", "root-ca", flags=flags)) as api:
        bind(api, BINDING)
        assert_is_a_developer(api, kubeconfig(install, "--user=ann", "--group=developers"))
