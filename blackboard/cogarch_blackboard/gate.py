"""Checks clients' tokens, limits how fast they send, and holds paired devices to what they may do."""

import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import inf

from msgspec.structs import replace

from cogarch_blackboard import protocol
from cogarch_blackboard.codec import encode
from cogarch_blackboard.devices import ID_LENGTH, Devices, fingerprint, is_device_secret
from cogarch_blackboard.entry import matches
from cogarch_blackboard.errors import BlackboardError, Busy, Unauthorised
from cogarch_blackboard.protocol import LARGEST_MESSAGE, VERSION, Message, Reply

REQUESTS_A_SECOND = 5000
BURST = 20_000
BYTES_A_REQUEST = 64 * 2**10  # a large message counts as several
NOTE_SEEN_EVERY = 60.0  # seconds

# These hold the run's token, pairing codes or cameras' passwords, and `reload` runs any code.
HIDDEN_FROM_DEVICES = frozenset({"display", "log", "reload", "reply/reload"})
# The owner's commands act on what these say, such as by opening that folder.
CLOSED_TO_DEVICES = HIDDEN_FROM_DEVICES | {"actors", "graph", "memory_folder"}
NOT_PAIRED = "this device is not paired, or was revoked: pair it with `cogarch devices pair`"


@dataclass(slots=True)
class _Allowance:
    left: float
    time: float


class Gate:
    def __init__(self, token: str) -> None:
        self._token, self._clients = token.encode(), fingerprint(token)
        self.actors: set[str] = set()  # fingerprints: an actor's token never travels through Ray
        self.devices = Devices()
        self.open_to_devices: Callable[[], Iterable[str]] = tuple  # the patterns that they may write
        self._allowances: dict[object, _Allowance] = {}
        self._noted: dict[str, float] = {}

    def is_actor(self, token: str) -> bool:
        """Whether the token is an actor's rather than a client's or a device's. Raises if it is none."""
        if is_device_secret(token):
            if not self.devices.knows(token):
                raise Unauthorised(NOT_PAIRED)
            return False
        shown = fingerprint(token)
        if shown != self._clients and shown not in self.actors:
            raise Unauthorised("wrong token: read it from the connection file, which each run writes anew")
        return shown != self._clients

    def admit(self, peer: object, request: Message, size: int, now: float) -> None:
        if request.version != VERSION:
            raise BlackboardError(
                f"this server speaks version {VERSION} of the protocol, not {request.version}"
            )
        if size > LARGEST_MESSAGE:
            raise BlackboardError(f"a message may have {LARGEST_MESSAGE >> 20} MiB at most")
        if len(self._allowances) > 10_000:
            self._allowances.clear()
        allowance = self._allowances.setdefault(peer, _Allowance(BURST, now))
        allowance.left = min(BURST, allowance.left + (now - allowance.time) * REQUESTS_A_SECOND)
        allowance.time = now
        if allowance.left < 1:
            raise Busy(f"more than {REQUESTS_A_SECOND} requests a second: slow down, and send this again")
        allowance.left -= 1 + size // BYTES_A_REQUEST
        if is_device_secret(request.token):
            self._confine(request, now)

    def encode_for_device(self, reply: Reply, secret: str) -> bytes:
        """Encode what a device may see of a reply. It may have been revoked while it waited for this."""
        if not self.devices.knows(secret):
            return encode(Reply(reply.request, reply.run, error=Unauthorised.code, message=NOT_PAIRED))
        entries = reply.entries and [e for e in reply.entries if e.key not in HIDDEN_FROM_DEVICES]
        watch = reply.watch and reply.watch.removeprefix(_watch_prefix(secret))
        # An actor or a client may have copied the token to any key. The same length keeps the encoding valid.
        return encode(replace(reply, entries=entries, watch=watch)).replace(
            self._token, b"*" * len(self._token)
        )

    def _confine(self, request: Message, now: float) -> None:
        """Refuse a device's write to a key that is not for clients, and keep it from others' watches."""
        secret = request.token
        if now > self._noted.get(secret, -inf) + NOTE_SEEN_EVERY:
            self._noted[secret] = now
            self.devices.note_seen(secret)
        match request:
            case protocol.Write(key=key) if key in CLOSED_TO_DEVICES:
                raise BlackboardError(f"a paired device may not write {key}: that takes the run's token")
            case protocol.Write(key=key) if not any(matches(p, key) for p in self.open_to_devices()):
                raise BlackboardError(
                    f"a paired device may not write {key[:80]}: list it under the scenario's `external`"
                )
            case protocol.Watch():
                request.id = _watch_prefix(secret) + (request.id or secrets.token_hex(8))
            case protocol.Next() | protocol.Unwatch():
                request.watch = _watch_prefix(secret) + request.watch


def _watch_prefix(secret: str) -> str:
    return f"device {fingerprint(secret)[:ID_LENGTH]} "
