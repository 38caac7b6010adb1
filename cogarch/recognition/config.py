"""The two sets of settings: the best that we can make, and the method as published."""

from dataclasses import dataclass

from cogarch.errors import CogarchError
from cogarch.learning.vpl_network import Sizes
from cogarch.vision.distortion import Distortion

THRESHOLD = 0.5  # of the default search: halfway between a stranger and the object's own copies


@dataclass(frozen=True)
class Config:
    pretrained: bool  # learned features and a search of every patch; otherwise pixels, at salient regions
    sizes: Sizes
    distortions: tuple[Distortion, ...]  # a quick description has the first half
    garbage_windows: int  # per picture; more teach more of the background, and take longer
    closeness_share: float  # in choosing an object; more trusts the nearest taught view, and the maps less
    closeness_share_of_score: float  # likewise, in how sure that choice is
    least_closeness: float  # the gate; more names fewer strangers, and fewer unfamiliar sides of objects
    least_threshold: float  # however unlike each other the taught objects are


_CONFIGS = {
    "default": Config(
        pretrained=True,
        sizes=Sizes(cells=1, components=None, nodes=1, ridge=0.05),
        distortions=(
            Distortion(),
            Distortion(0, (-0.65, 1), gains=(1.38, 1.25, 1.15)),
            Distortion(-10, (1.35, 1), backdrop=(200, 200, 200)),
            Distortion(30, (-1, 1.2), gains=(1.88, 1.5, 1.42), backdrop=(60, 130, 170)),
            Distortion(-30, (0.9, 0.7), gains=(0.75, 0.75, 0.79), backdrop=(30, 30, 30)),
            Distortion(90, (0.85, 1), gains=(1.32, 1.2, 1.08), backdrop=(150, 110, 80)),
            Distortion(10, (1, 1.5), gains=(0.72, 0.8, 0.86)),
            Distortion(-90, (-1, 0.9), gains=(0.9, 1, 1)),
            Distortion(180, (1, 0.8), gains=(1.68, 1.4, 1.4), backdrop=(80, 100, 140)),
            Distortion(0, (-1.3, 1.3)),
            Distortion(0, (0.45, 1), gains=(0.9, 0.9, 0.9), backdrop=(110, 130, 110)),
            Distortion(0, (0.75, 0.75), gains=(1.21, 1.1, 1.1), backdrop=(240, 240, 240)),
        ),
        garbage_windows=3,
        closeness_share=0.6,
        closeness_share_of_score=0.8,
        least_closeness=0.5,
        least_threshold=0.65,
    ),
    "paper": Config(
        pretrained=False,
        sizes=Sizes(cells=3, components=8, nodes=20, ridge=0.05),
        distortions=(
            Distortion(),
            Distortion(8, (0.85, 0.85)),
            Distortion(-8, (1.15, 1.15)),
            Distortion(0, (0.7, 0.7)),
            Distortion(4, shift=(0.08, 0)),
            Distortion(-4, shift=(-0.08, 0)),
            Distortion(4, shift=(0, 0.08)),
            Distortion(-4, shift=(0, -0.08)),
            Distortion(-15, (0.85, 0.85), shift=(0.05, 0.05)),
            Distortion(15, (1.15, 1.15), shift=(-0.05, 0.05)),
            Distortion(-8, (0.8, 0.8), shift=(-0.05, -0.05)),
            Distortion(8, (1.3, 1.3), shift=(0.05, -0.05)),
        ),
        garbage_windows=10,
        closeness_share=0.0,
        closeness_share_of_score=0.0,
        least_closeness=0.5,
        least_threshold=0.5,
    ),
}


def config_named(name: str) -> Config:
    if name not in _CONFIGS:
        raise CogarchError(f"there is no recognition config {name!r}; choose among {list(_CONFIGS)}")
    return _CONFIGS[name]
