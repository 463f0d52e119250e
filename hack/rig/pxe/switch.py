"""Plays a switch whose ports carry one VLAN both tagged and untagged, since the rig's kernel may have no VLAN driver.

It copies frames between two tap devices, of which the server's has no tags. A machine is answered as it last spoke:
iPXE without a tag, and Linux with one. Each HTTP request is printed with its tag, as in `40 /boot.ipxe`.

Usage: switch.py MACHINES_TAP SERVER_TAP VLAN
"""

import fcntl
import os
import re
import select
import struct
import sys

TUNSETIFF, IFF_TAP, IFF_NO_PI = 0x400454CA, 0x0002, 0x1000
VLAN_TYPE = b"\x81\x00"
REQUEST = re.compile(rb"GET (/\S*) HTTP/1")


def open_tap(name: str) -> int:
    """Returns the file descriptor of a tap device that exists."""
    tap = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tap, TUNSETIFF, struct.pack("16sH", name.encode(), IFF_TAP | IFF_NO_PI))
    return tap


class Switch:
    """The two ports, and the MAC addresses whose last frame had the tag."""

    def __init__(self, machines: str, server: str, vlan: int) -> None:
        self.machines, self.server = open_tap(machines), open_tap(server)
        self.vlan = vlan
        self.tag = VLAN_TYPE + vlan.to_bytes(2)
        self.tagged: set[bytes] = set()

    def to_server(self, frame: bytes) -> None:
        """Passes on a machine's frame without its tag. A frame of another VLAN is dropped."""
        source = frame[6:12]
        if frame[12:16] == self.tag:
            self.tagged.add(source)
            frame = frame[:12] + frame[16:]
        elif frame[12:14] == VLAN_TYPE:
            return
        elif frame[12:14] != b"\x86\xdd":  # Linux sends IPv6 solicitations on the link below the VLAN too.
            self.tagged.discard(source)
        if request := REQUEST.search(frame):
            print(self.vlan if source in self.tagged else "untagged", request[1].decode(), flush=True)
        os.write(self.server, frame)

    def to_machines(self, frame: bytes) -> None:
        """Passes on the server's frame. A broadcast goes out both with the tag and without."""
        is_broadcast, is_tagged = frame[0] & 1, frame[:6] in self.tagged
        if is_broadcast or is_tagged:
            os.write(self.machines, frame[:12] + self.tag + frame[12:])
        if not is_tagged:
            os.write(self.machines, frame)

    def run(self) -> None:
        """Copies frames until the process is stopped."""
        while True:
            for tap in select.select([self.machines, self.server], [], [])[0]:
                forward = self.to_server if tap == self.machines else self.to_machines
                forward(os.read(tap, 65536))


if __name__ == "__main__":
    Switch(sys.argv[1], sys.argv[2], int(sys.argv[3])).run()
