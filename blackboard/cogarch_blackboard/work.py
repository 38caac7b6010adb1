"""What the server and the actors' processes say to each other. Outside clients need none of it."""

import msgspec

from cogarch_blackboard.entry import Packed
from cogarch_blackboard.protocol import Message


class Interest(msgspec.Struct, frozen=True):
    key: str
    latest: bool = False
    initial: bool = False
    everyone: bool = False  # each replica gets each entry


class Role(msgspec.Struct, frozen=True):
    actor: str
    replica: int
    replicas: int
    interests: tuple[Interest, ...]
    inputs: tuple[str, ...] = ()
    streams: tuple[str, ...] = ()  # the keys that it writes as streams


class Route(msgspec.Struct):
    role: Role
    node: str
    inbox: str


class MemberMessage(Message):
    member: str


class Fetch(MemberMessage):
    """Asks the launcher for something by name: the actor's description, or a file of a model."""

    item: str
    offset: int = 0  # files come in pieces, so that a slow line does not look dead


class Ready(MemberMessage):
    node: str
    inbox: str
    finite: bool = False


class GatewayReady(MemberMessage):
    node: str
    inbox: str


class Forward(MemberMessage):
    """A stream's entry, on its way to or from another node."""

    entry: Packed | None  # None acknowledges one


class Started(MemberMessage):
    pass


class Retrying(MemberMessage):
    entry: str


class Done(MemberMessage):
    finished: list[str] = []
    held: list[str] = []
    state: bytes | None = None  # in one message with the work that it reflects


class Report(MemberMessage):
    handled: int = 0
    written: int = 0
    dropped: int = 0
    missed: int = 0
    errors: int = 0
    delay: float = 0.0  # seconds from writing to handling, of late
    cpu: float = 0.0  # seconds used so far
    memory: int = 0
    uptime: float = 0.0
    blocked: bool = False


class Settled(MemberMessage):
    round: int
    handled: int


FromMember = Ready | Started | Retrying | Done | Report | Settled


class Go(Message):
    started: float
    initial: list[Packed]
    state: bytes | None


class Work(Message):
    entries: list[Packed]
    again: list[str] = []  # ids of those that a process had when it died


class Routes(Message):
    readers: list[Route]
    gateways: dict[str, str]
    wanted: list[str]  # streams that somebody reads through the server


class Settle(Message):
    """Start nothing new, and say when all is handled."""

    round: int


class Stop(Message):
    pass


Order = Go | Work | Routes | Settle | Stop
