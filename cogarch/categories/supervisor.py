"""The guards on bootstrapping: which tracks may vote, how clear a vote must be, and whether it did harm."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from cogarch.categories.describers import unit
from cogarch.categories.detectors import CHANNELS
from cogarch.categories.kept import Kept
from cogarch.categories.model import Model
from cogarch.categories.settings import Settings
from cogarch.learning.clvq_network import Floats

Refusal = Literal["short", "slipped", "novel", "nothing new"]

MOST_VIEWS = 256  # of one track; a longer one is thinned before its views are compared in pairs
SAME_PICTURE = 0.9999
DUPLICATE = 0.985  # views more alike than this count as one
KNOWN_VIEW = 0.92  # a view so like a kept one has nothing to teach
AGREEMENT = 0.25  # the share of views that carries a label which a person gave to the same object
TOLERANCE = 0.01  # of balanced accuracy on the remembered views


def likeness(a: Floats, b: Floats, settings: Settings) -> Floats:
    """Views x views: near 1 for one object, which takes agreement in every channel."""
    channels = CHANNELS[settings.features]
    cosines = [unit(a[:, channel.columns]) @ unit(b[:, channel.columns]).T for channel in channels]
    return np.asarray(np.prod(np.maximum(cosines, 0), axis=0))


def nearest_object(views: Floats, kept: Kept, settings: Settings) -> tuple[int, Refusal | None]:
    """The taught object that a track is most like, and the reason, if there is one, not to learn from it."""
    views = views[:: -(-len(views) // MOST_VIEWS)]
    to_kept, among = likeness(views, kept.views, settings), likeness(views, views, settings)
    to_taught = np.where(kept.taught, to_kept, -1)  # never to our own guesses, or they would drift
    best, owners = to_taught.max(axis=1), kept.owners[to_taught.argmax(axis=1)]
    owner = int(owners[best.argmax()])
    # A view may well resemble another object somewhat. It has to do so clearly to count against the track.
    to_owner = to_taught[:, kept.owners == owner].max(axis=1)
    strays = (best >= settings.familiar) & (to_owner < settings.linked)
    refusals: dict[Refusal, object] = {
        "short": _count_distinct(among) < settings.fewest_views,
        "slipped": strays.any() or not _connected(among >= settings.linked),
        "novel": best.max() < settings.familiar,
        "nothing new": to_kept[:, kept.owners == owner].max(axis=1).min() >= KNOWN_VIEW,
    }
    return owner, next((reason for reason, applies in refusals.items() if applies), None)


def same_pictures(views: Floats, kept: Kept, settings: Settings) -> int | None:
    """The object that one of these very views was taught as, if there is one."""
    if not kept.examples:
        return None
    best = np.where(kept.taught, likeness(views, kept.views, settings).max(axis=0), 0)
    return int(kept.owners[best.argmax()]) if best.max() > SAME_PICTURE else None


def estimated_thresholds(recalled: Floats, labels: Floats, owners: Floats) -> tuple[float, float]:
    """ε⁺ and ε⁻ of a category: rates that no taught object reached wrongly, when it was taken as new."""
    _, objects = np.unique(owners, return_inverse=True)
    rates, sides = (np.bincount(objects, values) / np.bincount(objects) for values in (recalled, labels))
    false_alarms, misses = rates[sides < 0], 1 - rates[sides > 0]
    # The second terms stand for the worse object that a small sample is likely to have left out.
    positive, negative = (
        max(wrong.max(initial=0.0), 0.5) + 0.5 / (1 + len(wrong)) for wrong in (false_alarms, misses)
    )
    return min(positive, 1.0), min(negative, 1.0)


def thresholds(model: Model, kept: Kept, owner: int, names: Sequence[str], settings: Settings) -> Floats:
    """ε⁺ and ε⁻ for one track, as two rows. A vote may confirm what a person said, never overrule it."""
    given = settings.positive_threshold, settings.negative_threshold
    limits = np.empty((2, len(names)))
    for limit, name in zip(limits.T, names, strict=True):
        labels = kept.labels[:, kept.categories.index(name)]
        said = labels[kept.taught & (kept.owners == owner)][0]
        if settings.guarded and abs(said) == 1:
            limit[:] = (AGREEMENT, 1) if said > 0 else (1, AGREEMENT)
        elif None in given:
            rows = kept.taught & (np.abs(labels) == 1)
            estimated = estimated_thresholds(model.recall(kept, name)[rows], labels[rows], kept.owners[rows])
            limit[:] = [
                guess if fixed is None else fixed for fixed, guess in zip(given, estimated, strict=True)
            ]
        else:
            limit[:] = given
    return limits


def does_harm(before: Model, after: Model, kept: Kept, name: str) -> bool:
    """Whether a category has got worse on the views that a person labelled."""
    labels = np.where(kept.taught, kept.labels[:, kept.categories.index(name)], 0)
    change = after.recall(kept, name).astype(float) - before.recall(kept, name)
    gains = [sign * change[labels == sign].mean() for sign in (1, -1) if (labels == sign).any()]
    return bool(sum(gains) / 2 < -TOLERANCE)


def _count_distinct(among: Floats) -> int:
    distinct: list[int] = []
    for view, row in enumerate(among):
        if row[distinct].max(initial=0) < DUPLICATE:
            distinct.append(view)
    return len(distinct)


def _connected(linked: np.typing.NDArray[np.bool_]) -> bool:
    reached = np.arange(len(linked)) == 0
    while ((wider := reached | linked[reached].any(axis=0)) != reached).any():
        reached = wider
    return bool(reached.all())
