"""Which of the looks at a named track are worth learning with no tutor there."""

from collections import deque
from typing import NamedTuple

from cogarch.geometry import Box, Image, Mask, box_of, centre, iou, longer_side, widened
from cogarch.messages import Side
from cogarch.models.imagenet import Floats
from cogarch.recognition.decision import IN_A_SCENE, Decider
from cogarch.recognition.describer import Describer
from cogarch.vision.cutout import Cutout
from cogarch.vision.outline.outliner import ROOM
from cogarch.vision.outline.segments import GROUND_BORDER
from cogarch.vision.outline.window import Window
from cogarch.vision.view import View

# Scores, chosen on the walk. Under the first, the track may have slipped onto another thing. From the second,
# a look vouches for its track, as no look-alike's did. Over the third, nothing is new.
_PLAUSIBLE, _CONVINCING, _FAMILIAR = 0.6, 0.8, 0.9
_REPEATED = 0.9  # the cosine to a self-taught view
_OUTLINES = 3  # that are described of one look
_LOOSE = 0.1  # of a track's box, which usually holds some of the ground
_LEAST_IOU = 0.3  # of an outline and that box
_MOST_TRACKS = 256  # that are remembered as vouched for


class _Outline(NamedTuple):
    score: float
    mask: Mask
    vector: Floats


class SideJudge:
    """Judges looks in rounds, between which the model takes up what was found."""

    def __init__(self, describer: Describer) -> None:
        self._describer = describer
        self._vouched: deque[tuple[str, int, int]] = deque(maxlen=_MOST_TRACKS)
        self._found: list[Floats] = []

    def begin_round(self) -> None:
        """Forget the views that were found, which the next `Decider` knows."""
        self._found.clear()

    def new_view(self, decider: Decider, side: Side) -> View | None:
        """The look with its outline, if it surely shows its object and adds to what is known of it."""
        image, track = side.view.image(), (side.camera, side.track, side.object)
        best = self._likest_outline(decider, image, side.view.box, side.object)
        if best is None or best.score < _PLAUSIBLE:
            return None
        if best.score >= _CONVINCING and track not in self._vouched:
            self._vouched.append(track)
        known = decider.learned.exemplars["sides"].closeness(best.vector[None]).max()
        is_new = best.score < _FAMILIAR and max(known, *(best.vector @ v for v in self._found), 0) < _REPEATED
        if not (is_new and (side.sure or track in self._vouched)):
            return None
        self._found.append(best.vector)
        return View.of(image, box_of(best.mask), best.mask)

    def _likest_outline(self, decider: Decider, image: Image, box: Box, object_id: int) -> _Outline | None:
        """A track's box is rough, so SAM's best few readings of it are compared with the object."""
        around = widened(box, 0, ROOM * longer_side(box))
        window = Window(self._describer.outliner.close_up_network, image, around)
        segments = [
            each
            for each in (*window.boxed(widened(box, -_LOOSE)), *window.clicked(centre(box)))
            if each.border < GROUND_BORDER and iou(window.box(each), box) >= _LEAST_IOU
        ]
        segments.sort(key=lambda each: -each.quality * each.stability)
        masks = [mask for mask in map(window.mask, segments[:_OUTLINES]) if mask.any()]
        if not masks:
            return None
        described = self._describer.outlines([Cutout.of_mask(image, mask) for mask in masks])
        found = zip(decider.each(described, IN_A_SCENE), masks, described.vectors, strict=True)
        outlines = (
            _Outline(each.score, mask, vector) for each, mask, vector in found if each.id == object_id
        )
        return max(outlines, key=lambda each: each.score, default=None)
