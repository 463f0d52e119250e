"""A real kube-apiserver with etcd, which has an install directory's own certificates."""

import base64
import contextlib
import json
import socket
import ssl
import subprocess
import time
import urllib.request
from pathlib import Path
from typing import Any

import yaml

GROUPS = {"ClusterVersion": "config", "ClusterOperator": "config", "Etcd": "operator", "Route": "route"}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class ApiServer:
    """`serving` is the name of the CA in the identity that the kubeconfig trusts, and `clients` that of its user's.

    `login` is the kubeconfig with which `call` logs in, in place of auth/kubeconfig. `flags` are added to the server's.
    """

    def __init__(
        self,
        folder: Path,
        install: Path,
        serving: str,
        clients: str,
        login: Path | None = None,
        flags: str = "--authorization-mode=AlwaysAllow",
    ) -> None:
        self.flags = flags
        self.folder, self.port, self.etcd_port = folder, free_port(), free_port()
        self.url = f"https://localhost:{self.port}"
        identity = json.loads((install / "state/secrets.json").read_text())["identity"]
        (folder / "ca.crt").write_text(identity[f"{serving}.crt"])
        (folder / "ca.key").write_text(identity[f"{serving}.key"]["private"])
        (folder / "clients.crt").write_text(identity[f"{clients}.crt"])
        user = yaml.safe_load((login or install / "auth/kubeconfig").read_text())["users"][0]["user"]
        pair = [base64.b64decode(user[f"client-{part}-data"]) for part in ["certificate", "key"]]
        (folder / "admin.pem").write_bytes(b"".join(pair))
        issue = (
            "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=api -CA ca.crt -CAkey ca.key -keyout s.key -out s.crt"
        )
        extensions = "-addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE"
        subprocess.run([*issue.split(), *extensions.split()], cwd=folder, check=True, capture_output=True)
        self.context = ssl.create_default_context(cafile=folder / "ca.crt")
        self.context.load_cert_chain(folder / "admin.pem")
        etcd = f"http://127.0.0.1:{self.etcd_port}"
        self.etcd = self.spawn(
            f"etcd --listen-client-urls={etcd} --advertise-client-urls={etcd} "
            f"--listen-peer-urls=http://127.0.0.1:{free_port()} --data-dir=etcd"
        )
        self.start()

    def spawn(self, command: str) -> subprocess.Popen[bytes]:
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(command.split(), cwd=self.folder, stdout=log, stderr=log)

    def start(self) -> None:
        self.server = self.spawn(
            f"kube-apiserver --etcd-servers=http://127.0.0.1:{self.etcd_port} --bind-address=127.0.0.1 "
            f"--secure-port={self.port} --advertise-address=192.0.2.1 --endpoint-reconciler-type=none "
            "--tls-cert-file=s.crt --tls-private-key-file=s.key --client-ca-file=clients.crt "
            "--service-account-key-file=s.key --service-account-signing-key-file=s.key "
            "--service-account-issuer=https://a.invalid --service-cluster-ip-range=10.96.0.0/24 "
            f"--enable-bootstrap-token-auth {self.flags}"
        )
        self.until_there("/api/v1/namespaces/kube-system")
        if "RBAC" in self.flags:
            # The built-in roles come a moment later. This path answers with plain text once they exist.
            with contextlib.suppress(json.JSONDecodeError):
                self.until_there("/readyz/poststarthook/rbac/bootstrap-roles")

    def stop(self) -> None:
        self.server.kill()
        self.server.wait()

    def close(self) -> None:
        self.stop()
        self.etcd.kill()
        self.etcd.wait()

    def until_there(self, path: str) -> None:
        deadline = time.monotonic() + 120
        while True:
            try:
                self.call("GET", path)
            except OSError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.3)
            else:
                return

    def call(self, method: str, path: str, body: Any = None, headers: dict[str, str] | None = None) -> Any:
        kind = "application/apply-patch+yaml" if method == "PATCH" else "application/json"
        data = json.dumps(body).encode() if body else None
        request = urllib.request.Request(
            self.url + path, data, {"Content-Type": kind, **(headers or {})}, method=method
        )
        handlers = [urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=self.context)]
        with urllib.request.build_opener(*handlers).open(request, timeout=20) as answer:
            return json.load(answer)

    def put(self, version: str, kind: str, name: str, **fields: Any) -> None:
        """Creates or changes an object. `name` may start with its namespace."""
        namespace, _, name = name.rpartition("/")
        root = f"/apis/{version}" if "/" in version else f"/api/{version}"
        path = root + (f"/namespaces/{namespace}" if namespace else "") + f"/{kind.lower()}s/{name}"
        body = {"apiVersion": version, "kind": kind, "metadata": {"name": name}, **fields}
        self.call("PATCH", f"{path}?fieldManager=test&force=true", body)
        if kind == "Node":
            self.call("PATCH", f"{path}/status?fieldManager=test&force=true", body)

    def define(self, group: str, kind: str) -> None:
        plural = f"{kind.lower()}s"
        schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        spec = {
            "group": group,
            "scope": "Namespaced" if kind == "Route" else "Cluster",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        }
        self.put("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.{group}", spec=spec)
        self.until_there(f"/apis/{group}/v1/{plural}")

    def define_openshift(self) -> None:
        for kind, group in GROUPS.items():
            self.define(f"{group}.openshift.io", kind)
        for name in ["openshift-config-managed", "openshift-console"]:
            self.put("v1", "Namespace", name)

    def report(self, kind: str, name: str, since: str = "2020-01-01T00:00:00Z", **states: str) -> None:
        """Gives one of OpenShift's objects these conditions."""
        common = {"reason": "Why", "message": "in detail", "lastTransitionTime": since}
        conditions = [{"type": key, "status": value, **common} for key, value in states.items()]
        self.put(f"{GROUPS[kind]}.openshift.io/v1", kind, name, status={"conditions": conditions})

    def node(self, name: str, *addresses: str, ready: str = "True") -> None:
        reported = [
            {"type": kind, "address": own} for kind, own in zip(["InternalIP", "ExternalIP"], addresses, strict=False)
        ]
        status = {"addresses": reported, "conditions": [{"type": "Ready", "status": ready}]}
        self.put("v1", "Node", name, status=status)
