"""Which views a memory takes: those that every learner can read."""

import io
from collections.abc import Iterable
from math import isfinite

import cv2
import numpy as np
import PIL.Image

from cogarch.errors import CogarchError
from cogarch.geometry import area, intersection
from cogarch.vision.view import LONGEST_SIDE, View

LARGEST_PICTURE = 4 << 20  # bytes
MOST_PIXELS = 64_000_000


class CheckedView(View, frozen=True):
    """What `checked_view` has returned, marked so that `checked_views` does not decode it again."""


def checked_views(views: Iterable[View]) -> list[View]:
    """The views as they are stored. An error names the first that is bad, and its field."""
    checked = []
    for index, view in enumerate(views):
        try:
            checked.append(view if isinstance(view, CheckedView) else checked_view(view))
        except CogarchError as error:
            raise CogarchError(
                f"cannot learn from `views[{index}]`: {error}. Nothing was changed."
            ) from error
    return checked


def checked_view(view: View, any_format: bool = False) -> View:
    """The view, compressed anew if it is too large or, with `any_format`, another kind of picture."""
    if not isinstance(view, View):
        raise CogarchError(f"it is a {type(view).__name__}; make a view with `View.of(image, box)`")
    kind, size = _inspect(view.jpeg, "jpeg", "JPEG", any_format)
    if len(view.box) != 4 or not all(map(isfinite, view.box)):
        raise CogarchError(f"its `box` {view.box} is not four finite numbers")
    if not area(intersection(view.box, (0, 0, *size))):
        raise CogarchError(f"its `box` {view.box} does not fit its picture of {size[0]}x{size[1]}")
    mask_kind: str | None = "PNG"
    if view.mask_png is not None:
        mask_kind, mask_size = _inspect(view.mask_png, "mask_png", "PNG", any_format)
        if mask_size != size:
            raise CogarchError(f"its `mask_png` does not fit its picture of {size[0]}x{size[1]}")
    small = max(size) <= LONGEST_SIDE and max(len(view.jpeg), len(view.mask_png or b"")) <= LARGEST_PICTURE
    if small and (kind, mask_kind) == ("JPEG", "PNG"):
        return view
    return View.of(view.image(), view.box, view.mask())


def _inspect(data: bytes, field: str, wanted: str, any_format: bool) -> tuple[str | None, tuple[int, int]]:
    """A picture's format, and its size as learners decode it."""
    broken = CogarchError(f"its `{field}` is not a whole {wanted} picture")
    formats = ["JPEG", "PNG", "WEBP", "BMP", "TIFF"] if any_format else [wanted]
    try:
        with PIL.Image.open(io.BytesIO(data), formats=formats) as picture:
            if picture.width * picture.height > MOST_PIXELS:
                raise CogarchError(f"its `{field}` has over {MOST_PIXELS:,} pixels")
            picture.draft("L", (1, 1))
            picture.load()  # OpenCV would fill in a picture that is cut short
    except (OSError, SyntaxError, TypeError, ValueError, PIL.Image.DecompressionBombError) as error:
        raise broken from error
    decoded = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_GRAYSCALE)
    if decoded is None:
        raise broken
    return picture.format, (decoded.shape[1], decoded.shape[0])
