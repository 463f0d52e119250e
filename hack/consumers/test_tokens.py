"""The token scripts and kubeconfigs, against servers on the loopback address."""

import json
import os
import ssl
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml
from conftest import PWSH, example, run
from linux import in_node_root, written_files
from windows import run_on_windows

CLIENT = "00000000-0000-0000-0000-00000000000c"
TOKEN = (200, {}, {"access_token": "the.token", "expires_on": "4102444800"})


@pytest.fixture
def serve():
    servers = []

    def serve(replies, tls=None):
        """The last reply repeats."""
        requests = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                status, headers, body = replies[min(len(requests), len(replies) - 1)]
                requests.append((parse_qs(urlsplit(self.path).query), self.headers))
                self.send_response(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

        server = HTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        servers.append(server)
        return f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}", requests

    yield serve
    for server in servers:
        server.shutdown()


def aks(method, system):
    config = example("aks")
    node = {"os": system, "preinstalled": True, "bootstrappingMethod": method}
    if "Azure" in method:
        node["managedIdentity"] = {"clientID": CLIENT}
    config["compute"] = [{"name": "pool", "node": node}]
    return config


def unpack_linux(folder):
    """Puts the node's files below root/. An Arc machine's script is run for that, with systemctl doing nothing."""
    [user_data] = folder.glob("user-data/pool.*")
    root = folder / "root"
    root.mkdir()
    if user_data.suffix == ".sh":
        script = """for d in /etc /opt /var/lib; do mkdir -p /tmp/u$d /tmp/w$d
          mount -t overlay -o lowerdir=$d,upperdir=/tmp/u$d,workdir=/tmp/w$d overlay $d; done
          mount --bind /bin/true /bin/systemctl && bash /tmp/input >&2 && tar -C /tmp/u -c ."""
        (folder / "root.tar").write_bytes(in_node_root(script, user_data.read_bytes()))
        run("tar", "-C", root, "-xf", folder / "root.tar")
    else:
        for name, content in written_files(user_data).items():
            path = root / name.lstrip("/")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            path.chmod(0o700)
    return root


def settings(url, folder):
    return {**os.environ, "TOKEN_ENDPOINT": url, "TOKEN_KEY_FOLDER": str(folder), "TOKEN_RETRY_SECONDS": "0"}


@pytest.fixture(params=["ubuntu", "windows"])
def token_command(request, create):
    def token_command(method):
        folder = create(aks(method, request.param))
        if request.param == "ubuntu":
            return list(unpack_linux(folder).rglob("*token.sh"))
        run_on_windows(folder / "user-data/pool.ps1", folder / "c")
        return [*PWSH, *folder.glob("c/k/*token.ps1")]

    return token_command


def test_azure_retries_only_what_may_pass(token_command, serve, tmp_path):
    command = token_command("UseAzureMsiToMakeCSR")
    url, requests = serve([(429, {}, {}), (503, {}, {}), TOKEN])
    credential = json.loads(run(*command, env=settings(url, tmp_path)).stdout)
    assert credential["status"] == {"token": "the.token", "expirationTimestamp": "2100-01-01T00:00:00Z"}
    query, headers = requests[2]
    assert query["client_id"] == [CLIENT] and headers["Metadata"] == "true"

    for status, attempts in (400, 1), (500, 6), (200, 1):
        url, requests = serve([(status, {}, {})])
        assert run(*command, env=settings(url, tmp_path), status=1).stdout == ""
        assert len(requests) == attempts


def test_arc_answers_the_challenge_only_with_an_agents_key(token_command, serve, tmp_path):
    command = token_command("UseArcMsiToMakeCSR")
    keys = tmp_path / "tokens"
    keys.mkdir()
    for key, status in (keys / "one.key", 0), (keys / "../other.key", 1):
        key.write_text("proof")
        url, requests = serve([(401, {"WWW-Authenticate": f"Basic realm={key}"}, {}), TOKEN])
        run(*command, env=settings(url, keys), status=status)
        assert [headers["Authorization"] for _, headers in requests] == [None, "Basic proof"][: 2 - status]


@pytest.mark.parametrize(
    "method", ["UseAzureMsiToMakeCSR", "UseAzureMsiDirectly", "UseArcMsiToMakeCSR", "UseArcMsiDirectly"]
)
def test_kubectl_sends_the_token(create, serve, tmp_path, method):
    key, certificate = tmp_path / "api.key", tmp_path / "api.crt"
    subject = ["-subj", "/CN=api", "-addext", "subjectAltName=IP:127.0.0.1"]
    run("openssl", "req", "-x509", "-nodes", *subject, "-keyout", key, "-out", certificate)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    api, requests = serve([(200, {}, {})], tls)
    config = aks(method, "ubuntu")
    config["existingCluster"] = {"endpoint": api, "certificateAuthority": certificate.read_text()}
    root = unpack_linux(create(config))

    [path] = root.glob("var/lib/kubelet/*kubeconfig")
    assert path.name == ("kubeconfig" if "Directly" in method else "bootstrap-kubeconfig")
    kubeconfig = yaml.safe_load(path.read_text())
    cluster, plugin = kubeconfig["clusters"][0]["cluster"], kubeconfig["users"][0]["user"]["exec"]
    cluster["certificate-authority"] = f"{root}{cluster['certificate-authority']}"
    plugin["command"] = f"{root}{plugin['command']}"
    path.write_text(yaml.safe_dump(kubeconfig))
    run("kubectl", "--kubeconfig", path, "get", "--raw", "/version", env=settings(serve([TOKEN])[0], tmp_path))
    assert requests[-1][1]["Authorization"] == "Bearer the.token"
