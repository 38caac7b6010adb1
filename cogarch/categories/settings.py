"""What tells the published method from the default."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from cogarch.config import Amount, Count, Share
from cogarch.errors import CogarchError

CHECKPOINT = "categories"  # the name of the self-taught state in a memory

Features = Literal["pretrained", "sift", "own"]


class Clvq(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The parameters of `cogarch.learning.CLVQ`, which explains them."""

    learning_rate: Amount = 0.02
    rate_decay: Annotated[float, Meta(gt=0)] = 500.0
    feature_gain: Amount = 2.0
    node_gain: Amount = 2.0
    short_term_objects: Count = 3
    patience: Count | None = 12


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    features: Features = "pretrained"
    """Which describer makes the vectors; "own" for any other."""
    rehearse: bool = True
    """Refit a category's detectors and cLVQ on the kept views. Otherwise each object is one epoch."""
    guarded: bool = True
    """Refuse doubtful tracks, and take back a round of bootstrapping that does harm."""
    guess_unsaid: bool = False
    """Let a track also learn categories that nobody has given or denied its object."""
    kept_views: Count = 6
    """Raising it keeps more views of each object and of each self-taught track."""
    positive_threshold: Share | None = None
    """ε⁺. Raising it makes bootstrapping say "is" less often. None estimates it for each category."""
    negative_threshold: Share | None = None
    """ε⁻, likewise, for "is not"."""
    fewest_views: Count = 8
    """Raising it asks for more distinct views before a track may vote."""
    linked: Share = 0.6
    """The likeness by which a track's views must hang together. Raising it calls more tracks slipped."""
    familiar: Share = 0.7
    """The likeness of a track to a taught view. Raising it calls more tracks novel."""
    clvq: Clvq = Clvq(feature_gain=6, node_gain=6, patience=3)

    def __post_init__(self) -> None:
        if self.rehearse and self.features == "sift":
            raise ValueError("SIFT descriptors need the paper's parts; set rehearse to false")
        if not self.rehearse and self.features == "pretrained":
            raise ValueError("pretrained features are dense and need detectors; set rehearse to true")


CONFIGS = {
    "default": Settings(),
    "paper": Settings(
        features="sift",
        rehearse=False,
        guarded=False,
        guess_unsaid=True,
        kept_views=12,
        positive_threshold=0.5,
        negative_threshold=0.9,
        clvq=Clvq(),
    ),
}


def settings_of(config: str | Settings) -> Settings:
    if isinstance(config, Settings):
        return config
    if config not in CONFIGS:
        raise CogarchError(f"there is no config {config!r}; choose {' or '.join(map(repr, CONFIGS))}")
    return CONFIGS[config]
