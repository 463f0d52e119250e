"""`pin` against Debian's docker-registry. A front of our own adds the faults that a registry cannot be made to have."""

import base64
import gzip
import hashlib
import http.client
import io
import json
import os
import socket
import ssl
import subprocess
import tarfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import bcrypt
import pytest
import yaml
from api_server import free_port
from conftest import INSTALLER, example, run
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding
from proxies import Proxy

PASSWORD = "open:sesame-4711"
LOGIN = base64.b64encode(f"puller:{PASSWORD}".encode()).decode()
STREAM = {"stream": "rhcos-4.20", "architectures": {"x86_64": {"artifacts": {}}}}
BOOT_IMAGES = "release-manifests/0000_50_installer_coreos-bootimages.yaml"
FILES = {
    "release-manifests/release-metadata": json.dumps({"version": "4.20.8"}),
    BOOT_IMAGES: yaml.safe_dump({"kind": "ConfigMap", "data": {"stream": json.dumps(STREAM)}}),
}
OCI = "application/vnd.oci.image."
# This machine, by an address that is not a loopback address. Those are never reached through a proxy.
PROXIED = "0.0.0.0"
SOURCE = "source.invalid/ocp/release"


def layer(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return gzip.compress(buffer.getvalue(), 1, mtime=0)


class Lab:
    def __init__(self, folder):
        self.folder, self.stops, self.dir = folder, [], folder / "cluster"
        self.dir.mkdir()
        script = """openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=ca -keyout ca.key -out ca.crt
        openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=server -CA ca.crt -CAkey ca.key -keyout s.key -out s.crt \
          -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:localhost,IP:127.0.0.1,IP:0.0.0.0,DNS:registry.invalid"""
        run("bash", "-ec", script, cwd=folder)
        (folder / "passwords").write_bytes(b"puller:" + bcrypt.hashpw(PASSWORD.encode(), bcrypt.gensalt(4)))

    def link(self, path, digest):
        link = self.folder / "docker/registry/v2/repositories/ocp/release" / path / "link"
        link.parent.mkdir(parents=True, exist_ok=True)
        link.write_text(digest)

    def blob_path(self, descriptor):
        digest = descriptor["digest"].removeprefix("sha256:")
        return self.folder / "docker/registry/v2/blobs/sha256" / digest[:2] / digest / "data"

    def store(self, kind, content):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        digest = hashlib.sha256(content).hexdigest()
        descriptor = {"mediaType": OCI + kind, "digest": f"sha256:{digest}", "size": len(content)}
        self.blob_path(descriptor).parent.mkdir(parents=True, exist_ok=True)
        self.blob_path(descriptor).write_bytes(content)
        for links in ["_layers", "_manifests/revisions"]:
            self.link(f"{links}/sha256/{digest}", descriptor["digest"])
        return descriptor

    def tagged(self, kind, **fields):
        descriptor = self.store(kind, {"schemaVersion": 2, "mediaType": OCI + kind, **fields})
        self.link("_manifests/tags/newest/current", descriptor["digest"])
        return descriptor

    def layer(self, files):
        return self.store("layer.v1.tar+gzip", layer(files))

    def image(self, *layers, architecture="amd64"):
        config = self.store("config.v1+json", {"os": "linux", "architecture": architecture})
        return self.tagged("manifest.v1+json", config=config, layers=layers or [self.layer(FILES)])

    def start(self, command, port):
        process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.stops += [process.kill, process.wait]
        for _ in range(200):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return f"localhost:{port}"
            time.sleep(0.05)
        pytest.fail(f"{command[0]} does not listen")

    def registry(self, auth=None):
        port = free_port()
        config = {
            "version": 0.1,
            "storage": {"filesystem": {"rootdirectory": str(self.folder)}},
            "http": {"addr": f"127.0.0.1:{port}", "tls": {"certificate": "s.crt", "key": "s.key"}},
            "auth": auth or {"htpasswd": {"realm": "lab", "path": "passwords"}},
        }
        (self.folder / f"{port}.yaml").write_text(yaml.safe_dump(config))
        return self.start(["docker-registry", "serve", f"{port}.yaml"], port)

    def serve(self, answer, host="localhost", scheme="https"):
        """`answer` gets the request, and gives the status, the headers and the body."""
        seen = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                seen.append(self)
                status, headers, body = answer(self)
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.folder / "s.crt", self.folder / "s.key")
        if scheme == "https":
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        self.stops.append(server.shutdown)
        return SimpleNamespace(host=f"{host}:{server.server_port}", seen=seen)

    def front(self, interfere):
        """Passes on to the registry whatever `interfere` does not answer."""
        registry, context = self.registry(), ssl.create_default_context(cafile=self.folder / "ca.crt")

        def forward(request):
            connection = http.client.HTTPSConnection(registry, context=context)
            connection.request("GET", request.path, headers=dict(request.headers))
            answer = connection.getresponse()
            return answer.status, dict(answer.getheaders()), answer.read()

        return self.serve(lambda request: interfere(request) or forward(request))

    def token(self, request):
        if request.headers["Authorization"] != f"Basic {LOGIN}":
            return 401, {}, b""
        chain = [base64.b64encode(ssl.PEM_cert_to_DER_cert((self.folder / "ca.crt").read_text())).decode()]
        access = [{"type": "repository", "name": "ocp/release", "actions": ["pull"]}]
        claims = {"iss": "lab", "aud": "lab", "exp": int(time.time()) + 600, "access": access}
        parts = [json.dumps(part).encode() for part in [{"alg": "RS256", "x5c": chain}, claims]]
        signed = b".".join(base64.urlsafe_b64encode(part).rstrip(b"=") for part in parts)
        key = serialization.load_pem_private_key((self.folder / "ca.key").read_bytes(), None)
        signature = base64.urlsafe_b64encode(key.sign(signed, padding.PKCS1v15(), hashes.SHA256())).rstrip(b"=")
        return 200, {}, json.dumps({"token": (signed + b"." + signature).decode()}).encode()

    def token_registry(self, tokens):
        settings = {"realm": f"https://{tokens.host}/", "service": "lab", "issuer": "lab", "rootcertbundle": "ca.crt"}
        return self.registry({"token": settings})

    def configure(self, host, login=LOGIN, **fields):
        config = example("openshift") | {
            "releaseImage": f"{host}/ocp/release:newest",
            "pullSecret": json.dumps({"auths": {host: {"auth": login}}}),
            "additionalTrustBundle": (self.folder / "ca.crt").read_text(),
        }
        (self.dir / "install-config.yaml").write_text(yaml.safe_dump(config | fields))

    def run(self, *arguments, status=0, **variables):
        environment = {"PATH": os.environ["PATH"], **variables}
        result = run(INSTALLER, *arguments, "--log-level=debug", status=status, cwd=self.dir, env=environment)
        assert PASSWORD not in result.stderr
        assert LOGIN not in result.stderr
        return result

    def pin(self, host, **fields):
        self.configure(host, **fields)
        self.run("pin")
        return json.loads((self.dir / "release.json").read_text())

    def refusal(self, host, status=1, **fields):
        self.configure(host, **fields)
        message = self.run("pin", "--timeout=30s", status=status).stderr
        assert not (self.dir / "release.json").exists()
        return message


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path)
    yield lab
    for stop in lab.stops:
        stop()


def test_a_pin_holds_until_the_config_names_another_release(lab):
    image, host = lab.image(), lab.registry()
    pin = lab.pin(host)
    assert pin["image"] == f"{host}/ocp/release@{image['digest']}"
    assert (pin["version"], pin["architecture"], pin["stream"]) == ("4.20.8", "amd64", STREAM)
    assert "Nothing changed" in lab.run("pin").stderr
    lab.stops[0]()
    assert json.loads(lab.run("coreos", "print-stream-json").stdout) == STREAM
    lab.run("create", "manifests")
    assert "stable-4.20" in (lab.dir / "manifests/cvo-overrides.yaml").read_text()
    lab.configure(host, release="4.20.9")
    assert "pin` again" in lab.run("create", "manifests", status=3).stderr


def test_a_release_with_several_os_image_streams_gives_its_default(lab):
    nine, ten = (STREAM | {"stream": name} for name in ["nine", "ten"])
    data = {"stream": json.dumps(nine), "streams": json.dumps({"rhel-9": nine, "rhel-10": ten})}
    files = {"release-manifests/release-metadata": '{"version": "5.0.1"}', BOOT_IMAGES: json.dumps({"data": data})}
    lab.image(lab.layer(files))
    host = lab.registry()
    lab.configure(host)
    assert json.loads(lab.run("coreos", "print-stream-json").stdout) == ten
    assert json.loads(lab.run("coreos", "print-stream-json", "--stream=rhel-9").stdout) == nine
    assert lab.pin(host)["stream"] == ten
    assert lab.pin(host, release="5.0", osImageStream="rhel-9")["stream"] == nine


def test_a_release_without_the_boot_images_of_its_stream_is_not_pinned(lab):
    lab.image(lab.layer(FILES | {"release-manifests/release-metadata": '{"version": "5.0.1"}'}))
    assert "no boot images for rhel-10" in lab.refusal(lab.registry(), status=3)


def test_a_pin_keeps_the_running_clusters_ca_and_drops_an_earlier_clusters(lab):
    lab.image()
    host = lab.registry()
    pin, path = lab.pin(host), lab.dir / "release.json"
    lab.run("create", "ignition-configs")
    pin["cluster"] = {
        "id": json.loads((lab.dir / "metadata.json").read_text())["clusterID"],
        "certificateAuthorities": [(lab.folder / "ca.crt").read_text()],
        "ignitionVersion": "3.5.0",
    }
    path.write_text(json.dumps(pin))
    lab.configure(host, installed=True, release="4.19.3")
    assert "keeps the running cluster's release and CA" in lab.run("pin").stderr
    assert json.loads(path.read_text()) == pin
    lab.configure(host, installed=False)
    assert "does not include the previous cluster's CA" in lab.run("pin").stderr
    assert "cluster" not in json.loads(path.read_text())


def test_the_stream_is_fetched_with_no_config(lab):
    lab.image()
    host = lab.registry()
    (lab.folder / "auth.json").write_text(json.dumps({"auths": {host: {"auth": LOGIN}}}))
    variables = {
        "OPENSHIFT_INSTALL_RELEASE_IMAGE_OVERRIDE": f"{host}/ocp/release:newest",
        "REGISTRY_AUTH_FILE": str(lab.folder / "auth.json"),
        "SSL_CERT_FILE": str(lab.folder / "ca.crt"),
    }
    assert json.loads(lab.run("coreos", "print-stream-json", **variables).stdout) == STREAM
    assert not list(lab.dir.iterdir())


def test_what_the_registry_refuses_is_named(lab):
    lab.image()
    host = lab.registry()
    assert "rejected the credentials" in lab.refusal(host, login=base64.b64encode(b"puller:wrong").decode())
    assert "additionalTrustBundle" in lab.refusal(host, additionalTrustBundle="")
    assert "does not have" in lab.refusal(host, releaseImage=f"{host}/ocp/release:absent")
    assert "is 4.20.8" in lab.refusal(host, status=3, release="4.21.0")


def test_a_self_signed_certificate_must_be_trusted_and_have_the_name(lab):
    lab.image()
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=own -keyout s.key -out s.crt -addext"
    for name in ["other.test", "localhost,IP:127.0.0.1"]:
        run(*command.split(), f"subjectAltName=DNS:{name}", cwd=lab.folder)
        host, own = lab.registry(), (lab.folder / "s.crt").read_text()
        assert "additionalTrustBundle" in lab.refusal(host)
        if name == "other.test":
            assert "not valid for name" in lab.refusal(host, additionalTrustBundle=own)
    assert lab.pin(host, additionalTrustBundle=own)["version"] == "4.20.8"


@pytest.mark.parametrize(
    ("clock", "extension", "is_issuer"),
    [
        ("-3d", "basicConstraints=CA:TRUE", False),
        ("+3d", "basicConstraints=CA:TRUE", False),
        ("-3d", "basicConstraints=CA:TRUE", True),
        ("+0d", "extendedKeyUsage=clientAuth", False),
        ("+0d", "basicConstraints=CA:FALSE", True),
    ],
)
def test_a_trusted_certificate_counts_only_in_its_time_and_for_its_purpose(lab, clock, extension, is_issuer):
    lab.image()
    new = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -addext subjectAltName=DNS:localhost"
    script = f"faketime -f {clock} {new} -subj /CN=own -keyout own.key -out own.crt -addext {extension}\n"
    if is_issuer:
        script += (
            f"{new} -subj /CN=s -CA own.crt -CAkey own.key -keyout s.key -out s.crt -addext basicConstraints=CA:FALSE"
        )
    else:
        script += "cp own.crt s.crt; cp own.key s.key"
    run("bash", "-ec", script, cwd=lab.folder)
    trusted = (lab.folder / "own.crt").read_text()
    assert "invalid peer certificate" in lab.refusal(lab.registry(), additionalTrustBundle=trusted)
    assert "invalid peer certificate" in lab.run("pin", status=1, SSL_CERT_FILE=str(lab.folder / "own.crt")).stderr


@pytest.mark.parametrize(
    ("fault", "problem"),
    [
        ({}, None),
        ({"issuer": "middle"}, None),
        ({"mark": "critical,CA:TRUE,pathlen:0"}, None),
        ({"clock": "-3d"}, "expired"),
        ({"name": "other.test"}, "not valid for name"),
        ({"usage": "clientAuth"}, "invalid peer certificate"),
        ({"issuer": "impostor"}, "BadSignature"),
        ({"issuer": "constrained"}, "NameConstraintViolation"),
        ({"issuer": "leaf"}, "EndEntityUsedAsCa"),
    ],
)
def test_a_server_certificate_may_be_marked_as_a_ca(lab, fault, problem):
    lab.image()
    own = {"issuer": "ca", "mark": "CA:TRUE", "clock": "+0d", "name": "localhost", "usage": "serverAuth"} | fault
    new = "openssl req -x509 -newkey rsa:2048 -nodes -days 1"
    below = "-CA ca.crt -CAkey ca.key"
    issuers = {
        "middle": f"-subj /CN=middle {below}",
        "impostor": "-subj /CN=ca",
        "constrained": f"-subj /CN=constrained {below} -addext 'nameConstraints=critical,permitted;DNS:other.test'",
        "leaf": f"-subj /CN=leaf {below} -addext basicConstraints=CA:FALSE",
    }
    script = "".join(f"{new} -keyout {name}.key -out {name}.crt {options}\n" for name, options in issuers.items())
    script += f"""faketime -f {own["clock"]} {new} -subj /CN=s -keyout s.key -out s.crt \
      -CA {own["issuer"]}.crt -CAkey {own["issuer"]}.key -addext basicConstraints={own["mark"]} \
      -addext subjectAltName=DNS:{own["name"]} -addext extendedKeyUsage={own["usage"]}
    cat middle.crt constrained.crt leaf.crt >>s.crt"""
    run("bash", "-ec", script, cwd=lab.folder)
    if problem:
        assert problem in lab.refusal(lab.registry())
    else:
        assert lab.pin(lab.registry())["version"] == "4.20.8"


def test_a_servers_own_certificate_is_enough_where_the_system_has_no_ca(lab):
    lab.image()
    lab.configure(lab.registry(), additionalTrustBundle=(lab.folder / "s.crt").read_text())
    lab.run("pin", SSL_CERT_FILE="/dev/null")


def test_the_password_is_asked_for_in_a_second_header(lab):
    lab.image()
    challenge = (401, {"WWW-Authenticate": "Negotiate", "www-authenticate": 'Basic realm="a"'}, b"")
    assert lab.pin(lab.front(lambda request: request.path == "/v2/" and challenge).host)["version"] == "4.20.8"


def test_a_token_that_opens_nothing_is_blamed_on_the_withheld_password(lab):
    tokens = lab.serve(lambda _: (200, {}, b'{"token": "anonymous"}'), host="127.0.0.1")
    assert "password to be sent to" in lab.refusal(lab.token_registry(tokens))


def test_a_bearer_token(lab):
    lab.image()
    assert lab.pin(lab.token_registry(lab.serve(lab.token)))["version"] == "4.20.8"


def test_a_challenge_gets_no_password_to_another_host(lab):
    lab.image()
    tokens = lab.serve(lab.token, host="127.0.0.1")
    host = lab.token_registry(tokens)
    assert "password to be sent to" in lab.refusal(host)
    assert [request.headers["Authorization"] for request in tokens.seen] == [None]
    logins = {name: {"auth": LOGIN} for name in [host, tokens.host]}
    assert lab.pin(host, pullSecret=json.dumps({"auths": logins}))["version"] == "4.20.8"


@pytest.mark.parametrize("first", [200, 404, 408])
def test_a_stray_first_answer_gets_no_password_to_another_host(lab, first):
    tokens = lab.serve(lab.token, host="127.0.0.1")
    answers = iter([(first, {}, b"")])
    challenge = (401, {"WWW-Authenticate": f'Bearer realm="https://{tokens.host}/"'}, b"")
    lab.refusal(lab.serve(lambda _: next(answers, challenge)).host)
    assert not any(request.headers["Authorization"] for request in tokens.seen)


def test_a_release_of_another_architecture_is_not_pinned(lab):
    lab.image(architecture="arm64")
    assert "is for arm64" in lab.refusal(lab.registry(), status=3)


def test_a_list_is_pinned_as_a_whole(lab):
    platforms = [{"os": "linux", "architecture": name} for name in ["arm64", "amd64"]]
    entries = [lab.image(architecture=own["architecture"]) | {"platform": own} for own in platforms]
    index = lab.tagged("index.v1+json", manifests=entries)
    pin = lab.pin(lab.registry())
    assert (pin["architecture"], pin["image"].split("@")[1]) == ("multi", index["digest"])


def test_mirrors_are_asked_in_order_and_the_source_is_pinned(lab):
    image, host = lab.image(), lab.registry()
    stranger = lab.serve(lambda _: (404, {}, b""), host="127.0.0.1")
    mirrors = [f"{stranger.host}/ocp", f"{host}/empty", f"{host}/ocp"]
    sources = [{"source": "source.invalid/ocp", "mirrors": mirrors, "sourcePolicy": "NeverContactSource"}]
    pin = lab.pin(host, releaseImage=f"{SOURCE}:newest", imageDigestSources=sources)
    assert pin["image"] == f"{SOURCE}@{image['digest']}"
    assert {request.headers["Authorization"] for request in stranger.seen} == {None}


def test_a_proxy_of_the_config_or_of_the_environment(lab):
    lab.image()
    host, port = lab.registry().replace("localhost", PROXIED), free_port()
    (lab.folder / "proxy.conf").write_text(f'Port {port}\nListen 127.0.0.1\nBasicAuth u p\nLogFile "proxy.log"\n')
    proxy = lab.start(["tinyproxy", "-d", "-c", "proxy.conf"], port)
    assert f"the proxy http://{proxy}" in lab.refusal(host, proxy={"httpsProxy": f"http://u:{PASSWORD}@{proxy}"})
    lab.run("pin", HTTPS_PROXY=f"http://u:p@{proxy}")
    for exception in [PROXIED, host, "*"]:
        lab.run("pin", NO_PROXY=exception)
    assert "has a scheme other than" in lab.run("pin", HTTPS_PROXY=f"ftp://u:{PASSWORD}@{proxy}", status=1).stderr
    lab.run("pin", HTTPS_PROXY=f"http://u:wrong@{proxy}", status=1)
    (lab.folder / "proxy.log").write_text("")
    lab.pin(host, proxy={"httpsProxy": f"http://u:p@{proxy}"})
    assert f"CONNECT {host}" in (lab.folder / "proxy.log").read_text()


@pytest.mark.parametrize(
    ("mirror", "is_direct"),
    [("mirror.invalid", False), ("mirror.cluster.local", True), ("api-int.demo.example.com", True), (PROXIED, False)],
)
def test_the_clusters_own_names_bypass_the_configs_proxy(lab, mirror, is_direct):
    sources = [{"source": SOURCE, "mirrors": [f"{mirror}:5000/ocp/release"], "sourcePolicy": "NeverContactSource"}]
    proxy = {"httpsProxy": "http://127.0.0.1:3128"}
    lab.configure("localhost", releaseImage=f"{SOURCE}:newest", imageDigestSources=sources, proxy=proxy)
    # With no network every connection fails, and the message says which way it took.
    message = run("unshare", "--net", INSTALLER, "pin", status=1, cwd=lab.dir, env={"PATH": os.environ["PATH"]}).stderr
    assert "cannot connect" in message
    assert ("through the proxy" not in message) == is_direct


def test_a_socks_proxy_resolves_the_registrys_name(lab):
    lab.image()
    port = int(lab.registry().partition(":")[2])
    lab.configure(f"registry.invalid:{port}")
    with Proxy("socks5", port, lab.folder, "u:p") as proxy:
        lab.run("pin", HTTPS_PROXY=f"socks5://u:p@{proxy.host}")
    assert set(proxy.asked) == {f"registry.invalid:{port}"}


def test_neither_all_proxy_nor_a_proxy_for_localhost_is_used(lab):
    lab.image()
    host, closed = lab.registry(), f"http://127.0.0.1:{free_port()}"
    lab.configure(host)
    lab.run("pin", HTTPS_PROXY=closed)
    lab.configure(host.replace("localhost", PROXIED))
    lab.run("pin", ALL_PROXY=closed)


def redirecting(lab, part, target):
    return lab.front(lambda request: part in request.path and (307, {"Location": target + request.path}, b"")).host


@pytest.mark.parametrize("scheme", ["https", "http"])
def test_a_redirected_blob_is_fetched_without_the_password(lab, scheme):
    def store(request):
        if not request.path.startswith("/moved/"):
            return 302, {"Location": f"/moved{request.path}"}, b""
        return 200, {}, lab.blob_path({"digest": request.path[-71:]}).read_bytes()

    lab.image()
    storage = lab.serve(store, scheme=scheme)
    assert lab.pin(redirecting(lab, "/blobs/", f"{scheme}://{storage.host}"))["stream"] == STREAM
    assert [request.headers["Authorization"] for request in storage.seen] == [None] * 4


def test_a_blob_over_plain_http_goes_through_the_configs_proxy(lab):
    lab.image()
    proxy = lab.serve(
        lambda request: (200, {}, lab.blob_path({"digest": request.path[-71:]}).read_bytes()), scheme="http"
    )
    storage = lab.serve(lambda _: (404, {}, b""), host=PROXIED, scheme="http")
    host = redirecting(lab, "/blobs/", f"http://{storage.host}")
    assert lab.pin(host, proxy={"httpProxy": f"http://{proxy.host}"})["stream"] == STREAM
    assert proxy.seen and not storage.seen


def test_a_manifest_is_not_taken_over_plain_http_nor_chased_for_ever(lab):
    image = lab.image()
    plain = lab.serve(lambda _: (200, {}, lab.blob_path(image).read_bytes()), scheme="http")
    assert "not https" in lab.refusal(redirecting(lab, "/manifests/", f"http://{plain.host}"))
    assert not plain.seen
    assert "too many times" in lab.refusal(redirecting(lab, "/manifests/", ""))


def test_a_busy_registry_is_asked_again(lab):
    lab.image()
    faults = {"/manifests/": 429, "/blobs/": 503}

    def fail_once(request):
        part = next((part for part in faults if part in request.path), None)
        return part and (faults.pop(part), {}, f"{PASSWORD} {LOGIN}".encode())

    assert lab.pin(lab.front(fail_once).host)["version"] == "4.20.8"
    assert not faults


def test_a_silent_registry_ends_at_the_timeout(lab):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        lab.configure(f"localhost:{silent.getsockname()[1]}")
        assert "timed out" in lab.run("pin", "--timeout=1s", status=1).stderr


@pytest.mark.parametrize("part", ["layer", "manifest"])
def test_a_wrong_digest(lab, part):
    top = lab.layer(FILES)
    image = lab.image(top)
    path = lab.blob_path(top if part == "layer" else image)
    # Both stay readable: the time in the gzip header, or a space.
    content = path.read_bytes()
    changed = content[:4] + b"1" + content[5:] if part == "layer" else content + b" "
    front = lab.front(lambda request: path.parent.name in request.path and (200, {}, changed))
    by_digest = f"{front.host}/ocp/release@{image['digest']}"
    assert "does not match its digest" in lab.refusal(front.host, releaseImage=by_digest)


def test_layers_are_read_from_the_top_and_no_further_than_needed(lab):
    huge = lab.layer({"etc/base": ""}) | {"size": 1 << 40}
    older = lab.layer(FILES | {"release-manifests/release-metadata": '{"version": "4.19.0"}'})
    lab.image(huge, older, lab.layer({"./release-manifests/release-metadata": '{"version": "4.20.8"}'}))
    front = lab.front(lambda _: None)
    assert lab.pin(front.host)["version"] == "4.20.8"
    assert not any(huge["digest"] in request.path for request in front.seen)


def test_what_is_far_too_big_or_no_release(lab):
    host = lab.registry()
    lab.image(lab.layer(FILES) | {"size": 1 << 40})
    assert "a layer is larger" in lab.refusal(host)
    lab.image(lab.layer(FILES | {BOOT_IMAGES: " " * (5 << 20)}))
    assert "bootimages.yaml is larger" in lab.refusal(host)
    entry = tarfile.TarInfo("zeros")
    entry.size = 2 << 30
    lab.image(lab.store("layer.v1.tar+gzip", gzip.compress(entry.tobuf()) + gzip.compress(bytes(1 << 24)) * 128))
    assert "unpacked layer is larger" in lab.refusal(host)
    lab.image(lab.layer(FILES), lab.layer({BOOT_IMAGES.replace("/", "/.wh."): ""}))
    assert "not a release image" in lab.refusal(host)


@pytest.mark.parametrize("name", ["openshift", "aws", "kubernetes"])
def test_rendering_opens_no_socket(tmp_path, name):
    trace = ["strace", "-fqq", "-e", "trace=socket,connect", "-e", "signal=none", "-o", tmp_path / "trace", INSTALLER]
    for command in [["create", "ignition-configs", "--example", name], ["validate"], ["status"]]:
        run(*trace, *command, "--dir", tmp_path / "cluster")
        assert (tmp_path / "trace").read_text() == ""
    # The same trace sees a command that does use the network.
    nobody = {"OPENSHIFT_INSTALL_RELEASE_IMAGE_OVERRIDE": f"127.0.0.1:{free_port()}/a:b", "PATH": os.environ["PATH"]}
    run(*trace, "pin", "--dir", tmp_path / "empty", status=1, env=nobody)
    assert "connect(" in (tmp_path / "trace").read_text()
