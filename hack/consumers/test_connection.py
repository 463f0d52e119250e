"""How the program reaches a real kube-apiserver: kubeconfigs, logins and proxies, beside the real kubectl."""

import base64
import json
import os
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from api_server import ApiServer, free_port
from conftest import INSTALLER, REPOSITORY, run
from proxies import Proxy

ENVIRONMENT = {"PATH": os.environ["PATH"]}
CONFIG = {"apiVersion": "v1", "baseDomain": "a", "metadata": {"name": "b"}, "distribution": "kubernetes"}
SECRET = "0123456789secret"
TOKEN = f"abcdef.{SECRET}"
WAIT = ["wait-for", "bootstrap-complete", "--log-level=debug"]
EXEC_VERSION = "client.authentication.k8s.io/v1"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    (folder / "install-config.yaml").write_text(yaml.safe_dump(CONFIG))
    run(INSTALLER, "create", "user-data", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def api(made, tmp_path_factory):
    server = ApiServer(tmp_path_factory.mktemp("api"), made, "ca", "ca")
    try:
        token = {"token-id": TOKEN[:6], "token-secret": SECRET, "usage-bootstrap-authentication": "true"}
        name = f"kube-system/bootstrap-token-{TOKEN[:6]}"
        server.put("v1", "Secret", name, type="bootstrap.kubernetes.io/token", stringData=token)
        yield server
    finally:
        server.close()


class Login:
    """A kubeconfig in a folder of its own, which a test changes and gives to both programs."""

    def __init__(self, made, url, folder):
        self.made, self.folder, self.path = made, folder, folder / "kubeconfig"
        self.document = yaml.safe_load((made / "auth/kubeconfig").read_text())
        self.cluster, self.user = self.document["clusters"][0]["cluster"], self.document["users"][0]["user"]
        self.cluster["server"] = url
        self.key = self.user["client-key-data"]

    def save(self):
        self.path.write_text(yaml.safe_dump(self.document))
        return self

    def command(self, timeout):
        return [INSTALLER, *WAIT, f"--dir={self.made}", f"--kubeconfig={self.path}", f"--timeout={timeout}"]

    def ours(self, status=0, timeout="30s", **variables):
        said = run(*self.command(timeout), status=status, env=ENVIRONMENT | variables, input="").stderr
        assert SECRET not in said
        assert self.key[40:70] not in said
        return said

    def kubectl(self):
        return ["kubectl", f"--kubeconfig={self.path}", f"--cache-dir={self.folder}/cache", "get", "--raw=/version"]

    def works(self, **variables):
        self.ours(**variables)
        run(*self.kubectl(), env=ENVIRONMENT | variables, input="")

    def plugin(self, script, **settings):
        (self.folder / "plugin").write_text(f'#!/bin/bash\ncd "$(dirname "$0")"\n{script}\n')
        (self.folder / "plugin").chmod(0o755)
        self.user.clear()
        plugin = {"apiVersion": EXEC_VERSION, "command": "./plugin", "interactiveMode": "IfAvailable"}
        self.user["exec"] = plugin | settings
        return self.save()

    def credential(self, name, **status):
        credential = {"apiVersion": EXEC_VERSION, "kind": "ExecCredential", "status": status}
        (self.folder / name).write_text(json.dumps(credential))


@pytest.fixture
def login(made, api, tmp_path):
    return Login(made, api.url, tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_kubeconfig_with_windows_line_ends_and_relative_paths(login, encoding):
    fields = [(login.cluster, "certificate-authority"), (login.user, "client-certificate"), (login.user, "client-key")]
    for entry, field in fields:
        (login.folder / field).write_bytes(base64.b64decode(entry.pop(f"{field}-data")).replace(b"\n", b"\r\n"))
        entry[field] = field
    login.path.write_text(yaml.safe_dump(login.document), encoding=encoding, newline="\r\n")
    login.works()


def test_names_may_be_numbers_and_fields_may_be_empty(login):
    login.cluster |= {"proxy-url": "", "tls-server-name": "", "certificate-authority": "", "extensions": None}
    login.user["token"] = ""
    login.document["current-context"] = login.document["contexts"][0]["name"] = 1
    login.save().ours()


def test_a_token_file_may_end_in_a_line_break(login):
    login.user.clear()
    login.user["tokenFile"] = "token"
    (login.folder / "token").write_text(f"{TOKEN}\n")
    login.save().works()
    (login.folder / "token").write_text(f"wrong0.{SECRET}\n")
    assert "rejected the kubeconfig's credentials" in login.ours(status=5, timeout="2s")


def test_a_damaged_kubeconfig_is_refused_at_once_and_not_quoted(login):
    text = login.save().path.read_text()
    damages = [
        (text.replace(login.key, f"[{login.key}"), "is not a valid kubeconfig at line"),
        (text.replace(login.key, f"[{login.key}]"), "is not a valid kubeconfig at line"),
        (text.replace(login.key, f"{login.key}!"), "its client-key-data is not base64"),
        (text.replace(login.key, login.key[:200]), "a key that cannot be used"),
        (text.replace("client-key-data", "client-key"), "its client-key cannot be read"),
        (text.replace("    client-key", f'    token: "a\\n{SECRET}"\n    client-key'), "its token has a line break"),
        (text.replace("    server", "    insecure-skip-tls-verify: true\n    server"), "insecure-skip-tls-verify"),
        (text.replace("    server", f"    proxy-url: ftp://u:{SECRET}@localhost\n    server"), "its proxy-url has a"),
        (text.replace("https://", "http://"), "does not have an https URL"),
        (text.replace("current-context", "context"), "is missing its current context"),
    ]
    for damaged, message in damages:
        login.path.write_text(damaged)
        assert message in login.ours(status=1)


def test_the_kubeconfig_variable_is_not_read(login, made, tmp_path):
    folder = shutil.copytree(made, tmp_path / "copy")
    (folder / "auth/kubeconfig").unlink()
    said = run(INSTALLER, *WAIT, cwd=folder, status=1, env={"KUBECONFIG": str(login.save().path)}).stderr
    assert "auth/kubeconfig: cannot be read" in said


def test_tls_server_name(login, api):
    login.cluster["server"] = f"https://127.0.0.1:{api.port}"
    assert "tls-server-name" in login.save().ours(status=5, timeout="2s")
    login.cluster["tls-server-name"] = "localhost"
    login.save().works()


def test_a_plugin_runs_once_and_gets_what_kubectl_gives_it(login):
    login.credential("answer", token=TOKEN)
    script = 'echo "[\\"$1\\", \\"$NAME\\", $KUBERNETES_EXEC_INFO]" | tr -d "\\n" >>calls; echo >>calls; cat answer'
    login.plugin(script, args=["a b"], env=[{"name": "NAME", "value": "c"}], provideClusterInfo=True).works()
    ours, theirs = [json.loads(line) for line in (login.folder / "calls").read_text().splitlines()]
    # kubectl writes a null for a cluster without settings for its plugin.
    theirs[2]["spec"]["cluster"].pop("config", None)
    assert ours == theirs


def test_a_plugins_certificate_logs_in(login):
    pair = {f"client{part.title()}Data": login.user[f"client-{part}-data"] for part in ["certificate", "key"]}
    login.credential("answer", **{name: base64.b64decode(data).decode() for name, data in pair.items()})
    login.plugin("cat answer")
    # The server refuses anonymous requests, since it has no authorizer.
    login.works()


def test_a_plugin_runs_again_after_its_token_is_refused_or_has_expired(login, made):
    login.credential("refused", token=f"wrong0.{SECRET}")
    login.credential("answer", token=TOKEN)
    login.plugin("cat refused 2>/dev/null && rm refused || cat answer").ours()
    login.credential("answer", token=TOKEN, expirationTimestamp="2020-01-01T00:00:00Z")
    login.plugin("echo >>calls; cat answer")
    run(INSTALLER, "admit", "--timeout=30s", f"--kubeconfig={login.path}", cwd=made, env=ENVIRONMENT)
    assert (login.folder / "calls").read_text().count("\n") > 1


def test_a_plugin_that_fails_ends_the_wait_without_its_output(login):
    failures = [
        (f"echo {SECRET}; exit 3", {"args": [SECRET]}, "failed with exit status: 3"),
        (f'echo \'{{"status": "{SECRET}"}}\'', {}, "did not print an ExecCredential"),
        ("echo '{\"status\": {}}'", {}, "neither a token nor a certificate"),
        ("", {"command": "./missing", "installHint": "ask Alice"}, "is not installed: ask Alice"),
        ("", {"interactiveMode": "Always"}, "needs a terminal"),
    ]
    for script, settings, message in failures:
        assert message in login.plugin(script, **settings).ours(status=1)


@pytest.mark.parametrize("status", [5, 8])
def test_a_plugin_that_hangs_is_ended_by_the_timeout_or_a_signal(login, status):
    login.plugin("touch started; exec sleep 100")
    command = login.command("3s" if status == 5 else "100s")
    with subprocess.Popen(command, env=ENVIRONMENT, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE) as child:
        while status == 8 and child.poll() is None and not (login.folder / "started").exists():
            time.sleep(0.1)
        if status == 8:
            child.send_signal(signal.SIGTERM)
        # The plugin shares this pipe, so it closes only when both have ended.
        said = child.communicate(timeout=14)[1].decode()
    assert child.returncode == status
    assert status == 8 or "exec plugin" in said


def test_a_name_server_that_does_not_answer_does_not_outlast_the_timeout(login):
    (login.folder / "resolv.conf").write_text("nameserver 127.0.0.1\noptions timeout:30 attempts:5\n")
    login.cluster["server"] = "https://api.invalid"
    # The program inherits the socket of a name server that never reads it.
    silent = "s = socket(type=SOCK_DGRAM); s.bind(('127.0.0.1', 53)); s.set_inheritable(True)"
    python = ["python3", "-c", f"import os, sys; from socket import *; {silent}; os.execv(sys.argv[1], sys.argv[1:])"]
    script = 'ip link set lo up && mount --bind resolv.conf /etc/resolv.conf && exec "$@"'
    command = ["unshare", "--net", "--mount", "bash", "-c", script, "-", *python, *login.save().command("2s")]
    start = time.monotonic()
    assert "does not answer" in run(*command, status=5, cwd=login.folder, env=ENVIRONMENT).stderr
    assert time.monotonic() - start < 25


def test_no_connection_is_kept_that_a_load_balancer_could_drop(login, api, made):
    with Proxy("http", api.port, api.folder) as proxy:
        login.cluster["proxy-url"] = f"http://{proxy.host}"
        run(INSTALLER, "admit", "--timeout=30s", f"--kubeconfig={login.save().path}", cwd=made, env=ENVIRONMENT)
    # It asks for the version, reads the token and writes it.
    assert len(proxy.asked) == 3


@pytest.mark.parametrize("scheme", ["http", "https", "socks5"])
def test_a_proxy_url_is_followed_whatever_no_proxy_says(login, api, scheme):
    with Proxy(scheme, api.port, api.folder, f"u@a:{SECRET}/") as proxy:
        login.cluster["proxy-url"] = f"{scheme}://u%40a:{SECRET}%2F@{proxy.host}"
        login.save().ours(NO_PROXY="*")
        assert proxy.asked == [f"localhost:{api.port}"]
        run(*login.kubectl(), env=ENVIRONMENT | {"NO_PROXY": "*"})
        assert len(proxy.asked) > 1
        login.cluster["proxy-url"] = f"{scheme}://other:{SECRET}@{proxy.host}"
        assert f"connect through the proxy {scheme}://{proxy.host}:" in login.save().ours(status=5, timeout="2s")


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_the_proxy_of_the_environment_resolves_the_servers_name(login, api, scheme):
    login.cluster |= {"server": "https://api.invalid:6443", "tls-server-name": "localhost"}
    with Proxy(scheme, api.port, api.folder) as proxy:
        login.save().works(https_proxy=f"{scheme}://{proxy.host}", NO_PROXY="example.com,")
    assert set(proxy.asked) == {"api.invalid:6443"}


def test_the_proxy_variables_mean_what_they_do_to_kubectl(made, tmp_path):
    """Both programs run in a network without interfaces, and their errors show which way they tried."""
    proxy = f"127.0.0.1:{free_port()}"
    lines = (REPOSITORY / "testdata/no-proxy-cases.txt").read_text().splitlines()
    rows = [[field.strip() for field in line.split("|")] for line in lines if not line.startswith("#")]
    cases = [(route, server, {"HTTPS_PROXY": proxy, "NO_PROXY": entries}) for route, server, entries in rows]
    cases += [
        ("direct", "api.invalid", {"ALL_PROXY": f"socks5://{proxy}"}),
        ("direct", "api.invalid", {"HTTP_PROXY": proxy}),
        ("proxy", "api.invalid", {"HTTPS_PROXY": "", "https_proxy": proxy}),
        ("direct", "api.invalid", {"HTTPS_PROXY": proxy, "no_proxy": "invalid"}),
        ("proxy", "api.invalid", {"HTTPS_PROXY": proxy, "no_proxy": "invalid", "NO_PROXY": "example.com"}),
    ]

    def routes(index):
        _, server, variables = cases[index]
        folder = tmp_path / str(index)
        folder.mkdir()
        login = Login(made, f"https://{server}", folder).save()
        for command, status in (login.command("1s"), 5), (login.kubectl(), 1):
            said = run("unshare", "--net", *command, status=status, env=ENVIRONMENT | variables).stderr
            yield "proxy" if proxy in said else "direct"

    with ThreadPoolExecutor(4) as pool:
        taken = list(pool.map(lambda index: list(routes(index)), range(len(cases))))
    assert [(case, pair) for case, pair in zip(cases, taken, strict=True) if pair != [case[0]] * 2] == []
