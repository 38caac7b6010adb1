import numpy as np
import pytest

from cogarch.models.sam2 import SIZE, Sam2


def test_the_graph_agrees_with_the_publishers_implementation():
    """The figures are those of `transformers.Sam2Model`, in floating point at 512 px, on the same picture."""
    y, x = np.mgrid[:SIZE, :SIZE]
    image = np.dstack([x // 4 + 60, y // 4 + 80, (x + y) // 8 + 50]).astype(np.uint8)
    image[150:380, 100:300] = (30, 40, 200)
    image[(x - 200) ** 2 + (y - 260) ** 2 < 50**2] = (40, 220, 230)
    network = Sam2()
    encoding = network.encode(image)

    logits, quality = network.decode(encoding, [(200 / SIZE, 260 / SIZE)])
    assert quality[1:] == pytest.approx([0.164, 0.986, 0.257], abs=0.1)
    assert (logits[1:3] > 0).sum(axis=(1, 2)) == pytest.approx([2831, 483], rel=0.02)

    logits, quality = network.decode(encoding, box=(100 / SIZE, 150 / SIZE, 300 / SIZE, 380 / SIZE))
    assert quality[0] == pytest.approx(0.967, abs=0.02)
    assert (logits[0] > 0).sum() == pytest.approx(2544, rel=0.03)
