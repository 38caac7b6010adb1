"""What a sentence can ask for. Names have no article or "my"; categories are spelt as they are known."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Teach:
    """This is the mustard."""

    name: str
    categories: tuple[str, ...] = ()


@dataclass(frozen=True)
class Where:
    """Where is the red cup?"""

    name: str
    categories: tuple[str, ...] = ()


@dataclass(frozen=True)
class WhereAny:
    """Where is something red? A single category may be one that is not known."""

    categories: tuple[str, ...]


@dataclass(frozen=True)
class Identify:
    """What is this?"""


@dataclass(frozen=True)
class Describe:
    """What colour is this?"""

    group: str


@dataclass(frozen=True)
class ListKnown:
    """What do you know?"""


@dataclass(frozen=True)
class Correct:
    """No, that's the mug: the object was taken for another."""

    name: str
    categories: tuple[str, ...] = ()


@dataclass(frozen=True)
class Misheard:
    """No, I said mug; or, it is spelt M U G: the name in the last sentence was wrong."""

    name: str


@dataclass(frozen=True)
class Deny:
    """This is not the mug."""

    name: str


@dataclass(frozen=True)
class Label:
    """It is red; or, it is not green."""

    categories: tuple[str, ...]
    present: bool


@dataclass(frozen=True)
class Rename:
    """Rename the mug to cup. `old` is None for "rename it"."""

    old: str | None
    new: str


@dataclass(frozen=True)
class Forget:
    """Forget the mug."""

    name: str


@dataclass(frozen=True)
class Undo:
    """Undo."""


@dataclass(frozen=True)
class Unlearn:
    """Undo what you taught yourself."""


@dataclass(frozen=True)
class Cancel:
    """Cancel."""


@dataclass(frozen=True)
class DeclareCategory:
    """Purple is a colour. `group` is None for "shiny is a category"."""

    category: str
    group: str | None


@dataclass(frozen=True)
class DeclareGroup:
    """Material is a group."""

    group: str


Command = (
    Teach | Where | WhereAny | Identify | Describe | ListKnown | Correct | Misheard | Deny | Label
    | Rename | Forget | Undo | Unlearn | Cancel | DeclareCategory | DeclareGroup
)  # fmt: skip
