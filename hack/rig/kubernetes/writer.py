"""Creates ConfigMaps until it is stopped, and prints the name, UID and time of each that the API server acknowledges.

Usage: writer.py KUBECONFIG NAMESPACE
"""

import base64
import http.client
import itertools
import json
import ssl
import sys
import tempfile
import time
from pathlib import Path

import yaml


def connect(kubeconfig: Path) -> http.client.HTTPSConnection:
    """Returns a connection to the kubeconfig's server, which opens itself again after it is closed."""
    config = yaml.safe_load(kubeconfig.read_text())
    cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
    context = ssl.create_default_context(cadata=base64.b64decode(cluster["certificate-authority-data"]).decode())
    with tempfile.NamedTemporaryFile() as file:
        file.write(b"\n".join(base64.b64decode(user[f"client-{part}-data"]) for part in ("certificate", "key")))
        file.flush()
        context.load_cert_chain(file.name)
    return http.client.HTTPSConnection(cluster["server"].removeprefix("https://"), timeout=3, context=context)


def main() -> None:
    connection = connect(Path(sys.argv[1]))
    path = f"/api/v1/namespaces/{sys.argv[2]}/configmaps"
    for number in itertools.count():
        name = f"write-{number}"
        try:
            body = json.dumps({"metadata": {"name": name}})
            connection.request("POST", path, body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            answer = response.read()
            if response.status == http.HTTPStatus.CREATED:
                print(name, json.loads(answer)["metadata"]["uid"], time.monotonic(), flush=True)
            else:
                connection.close()
        except (OSError, http.client.HTTPException):
            connection.close()
        time.sleep(0.25)


if __name__ == "__main__":
    main()
