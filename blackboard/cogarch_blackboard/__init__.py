"""The blackboard: a store of entries that processes write, read, watch and ask, over ZeroMQ."""

from cogarch_blackboard.client import Board, Watch, connect
from cogarch_blackboard.connection import Connection
from cogarch_blackboard.entry import Entry
from cogarch_blackboard.errors import (
    AnswerError,
    BlackboardError,
    Conflict,
    Disconnected,
    NewRun,
    NoAnswer,
    TooFarBehind,
)

__all__ = [
    "AnswerError",
    "BlackboardError",
    "Board",
    "Conflict",
    "Connection",
    "Disconnected",
    "Entry",
    "NewRun",
    "NoAnswer",
    "TooFarBehind",
    "Watch",
    "connect",
]
