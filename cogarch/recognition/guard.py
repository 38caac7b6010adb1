"""Checks self-taught views against the views that a person gave."""

from collections.abc import Collection, Mapping

import numpy as np

from cogarch.recognition.exemplars import Exemplars
from cogarch.recognition.samples import Description, gathered, unpacked


def misleading(objects: Mapping[int, Mapping[int, Description]], self_taught: Collection[int]) -> list[int]:
    """The self-taught views that lie nearer to another object's views than to their own object's.

    Learning one would give that object's looks to this one. `objects` has each object's views, by id.
    """
    guesses = [(key, view) for key, views in objects.items() for view in views if view in self_taught]
    if not guesses:
        return []
    taught = {
        key: gathered(given, "crops")
        for key, views in objects.items()
        if (given := [each for view, each in views.items() if view not in self_taught])
    }
    vectors = unpacked(np.stack([objects[key][view]["crops"][0] for key, view in guesses]))
    closeness = Exemplars.chosen_from(list(taught.values())).closeness(vectors)
    nearest = np.array(list(taught))[closeness.argmax(axis=1)]
    return [view for (key, view), other in zip(guesses, nearest, strict=True) if other != key]
