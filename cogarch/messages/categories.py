"""The categories of tracks, and questions about them."""

from msgspec import Struct

from cogarch.vision.view import View


class Categorised(Struct):
    """What a track seems to be. Each writer speaks of the categories in `judged` alone."""

    camera: str
    track: int
    categories: list[str]
    judged: list[str]


class CategoryQuestion(Struct):
    """What the assistant would most like to be told: whether the thing in `view` has a category."""

    id: int
    category: str
    text: str  # such as "Is this a cup?"
    view: View


class CategoryAnswer(Struct, forbid_unknown_fields=True):
    """Yes or no for the category that was asked, and perhaps others. No labels skip the question."""

    question: int  # its `id`
    labels: dict[str, bool] = {}
