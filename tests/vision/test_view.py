import numpy as np
import pytest

from cogarch.vision.distortion import cropped
from cogarch.vision.view import View


def test_a_large_object_keeps_the_whole_picture():
    view = View.of(np.zeros((960, 1280, 3), np.uint8), (100, 200, 700, 800))
    assert (view.image().shape, view.box, view.mask()) == ((480, 640, 3), (50, 100, 350, 400), None)


@pytest.mark.parametrize(("left", "top"), [(0, 0), (1500, 1000), (3680, 2800)])
def test_a_small_object_in_a_large_photo_keeps_its_detail(left, top):
    photo, box = np.zeros((3000, 4000, 3), np.uint8), (left, top, left + 320, top + 200)
    cropped(photo, box)[:] = 200
    view = View.of(photo, box, photo[..., 0] > 0)
    assert view.image().shape == (640, 640, 3)
    assert cropped(view.image(), view.box).shape == (100, 160, 3)
    assert cropped(view.image(), view.box).mean() == pytest.approx(200, abs=2)
    assert view.mask().sum() == cropped(view.mask(), view.box).sum() == 100 * 160
