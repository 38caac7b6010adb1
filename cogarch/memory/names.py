"""Names of objects and categories: any one line of text."""

import unicodedata

from cogarch.errors import CogarchError

LONGEST_NAME = 200


def clean_name(name: str) -> str:
    """The name as it is stored and shown: NFC, with single spaces."""
    if not isinstance(name, str):
        raise CogarchError(f"a name must be text, not {name!r}")
    if len(name) > LONGEST_NAME:
        raise CogarchError(f"the name {name[:20]!r}... is longer than {LONGEST_NAME} characters; shorten it")
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not name:
        raise CogarchError("a name cannot be empty")
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise CogarchError(f"the name {name!r} has a control character or invalid Unicode; remove it")
    return name


def name_key(name: str) -> str:
    """What two spellings of one name have in common (Unicode's canonical caseless match)."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", clean_name(name)).casefold())
