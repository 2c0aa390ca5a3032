"""A stub resolver on the sandbox's own loopback. Each name gets an address there at which nothing listens."""

import contextlib
import socket
import struct

_MOST_NAMES = 10_000


def asked_name(query: bytes) -> tuple[str, int]:
    """The name in a DNS query, and where it ends."""
    labels, offset = [], 12
    while length := query[offset]:
        labels.append(query[offset + 1 : offset + 1 + length].decode("ascii", "replace").lower())
        offset += length + 1
    return ".".join(labels), offset


class Resolver:
    def __init__(self) -> None:
        self.addresses: dict[str, str] = {}

    @property
    def names(self) -> dict[str, str]:
        return {address: name for name, address in self.addresses.items()}

    def serve(self, port: socket.socket) -> None:
        """Until the socket is shut down."""
        with contextlib.suppress(OSError):
            while (received := port.recvfrom(512))[1]:
                with contextlib.suppress(IndexError, struct.error):
                    port.sendto(self._answer(received[0]), received[1])

    def _answer(self, query: bytes) -> bytes:
        name, offset = asked_name(query)
        wants_ipv4: bool = struct.unpack_from("!H", query, offset + 1)[0] == 1
        number = len(self.addresses) + 1
        address = (
            self.addresses.setdefault(name, f"127.77.{number >> 8}.{number & 255}")
            if number < _MOST_NAMES
            else "127.77.255.1"
        )
        header = query[:2] + struct.pack("!5H", 0x8180, 1, wants_ipv4, 0, 0)
        record = struct.pack("!3HIH", 0xC00C, 1, 1, 60, 4) + socket.inet_aton(address)
        return header + query[12 : offset + 5] + record * wants_ipv4
