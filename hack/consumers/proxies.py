"""A proxy that speaks SOCKS 5, HTTP CONNECT or HTTP CONNECT over TLS, and notes what it is asked for."""

import base64
import select
import socket
import socketserver
import ssl
import threading
from pathlib import Path


class Proxy(socketserver.ThreadingTCPServer):
    """Passes every connection on to `port` of this machine, whichever host it is for.

    `login` is the USER:PASSWORD that it wants, if any. An https proxy takes s.crt and s.key from `folder`.
    """

    daemon_threads = True

    def __init__(self, scheme: str, port: int, folder: Path, login: str = "") -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.scheme, self.port, self.login = scheme, port, login
        self.host = f"localhost:{self.server_address[1]}"
        self.asked: list[str] = []
        if scheme == "https":
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(folder / "s.crt", folder / "s.key")
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class Handler(socketserver.StreamRequestHandler):
    server: Proxy

    def handle(self) -> None:
        target = self.socks() if self.server.scheme == "socks5" else self.connect()
        if not target:
            return
        self.server.asked.append(target)
        with socket.create_connection(("127.0.0.1", self.server.port)) as server:
            while data := (ready := select.select([self.request, server], [], [])[0][0]).recv(65536):
                (self.request if ready is server else server).sendall(data)

    def counted(self) -> bytes:
        return self.rfile.read(self.rfile.read(1)[0])

    def socks(self) -> str | None:
        self.rfile.read(1)
        self.counted()
        self.wfile.write(b"\5\2" if self.server.login else b"\5\0")
        if self.server.login:
            self.rfile.read(1)
            is_right = b":".join([self.counted(), self.counted()]).decode() == self.server.login
            self.wfile.write(b"\1\0" if is_right else b"\1\1")
            if not is_right:
                return None
        is_name = self.rfile.read(4)[3] == 3
        host = self.counted().decode() if is_name else socket.inet_ntoa(self.rfile.read(4))
        port = int.from_bytes(self.rfile.read(2))
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        return f"{host}:{port}"

    def connect(self) -> str | None:
        head = b"".join(iter(lambda: self.rfile.readline().rstrip(b"\r\n") + b" ", b" "))
        is_right = base64.b64encode(self.server.login.encode()) in head
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n" if is_right else b"HTTP/1.1 407 Log in\r\n\r\n")
        return head.split()[1].decode() if is_right else None
