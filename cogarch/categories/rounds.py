"""An entry in the log of bootstrapping."""

from typing import Literal

from msgspec import Struct

Refusal = Literal["short", "slipped", "novel", "nothing new"]


class Round(Struct, frozen=True):
    """What came of one unlabelled track."""

    outcome: Literal["learned", "undecided", "harmful"] | Refusal
    id: int | None = None  # for `undo`; None if the track was refused
    object: int | None = None  # the taught object that it was most like
    labels: dict[str, float] = {}  # the sign says is or is not; the size is the reliability
    taken_back: list[str] = []  # categories that it would have harmed
