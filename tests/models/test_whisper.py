import numpy as np
import pytest

from benchmarks.speech import samples
from cogarch.models.whisper import ROOT, WHISPER_BASE, Whisper, log_softmax

START = [50257, 50362]
# "Where is the tape dispenser?" and the end, with each token's log-probability from the publisher's
# implementation, which runs in floating point on all 30 s.
TOKENS = [6350, 318, 262, 9154, 18905, 263, 30, 50256]
PUBLISHED = [-0.158, -0.009, -0.006, -0.139, -0.066, -0.002, -0.066, -0.016]


@pytest.fixture(scope="module")
def hear(data):
    whisper, sound = (
        Whisper(WHISPER_BASE),
        samples(data / "speech/commands/clean/04.flac").astype(np.float32) / 32768,
    )
    return lambda: whisper.hear(sound)


def test_the_short_quantised_network_agrees_with_the_published_one(hear):
    text = START + TOKENS[:-1]
    chances = log_softmax(hear().grow(text, range(ROOT, len(text) - 1), range(1, len(text))))
    assert chances.argmax(axis=1).tolist() == TOKENS
    assert np.abs(chances.max(axis=1) - PUBLISHED).mean() < 0.1


def test_a_branch_of_the_tree_does_not_see_its_rivals(hear):
    tree = hear()
    tree.grow([*START, *TOKENS[:4]], [ROOT, 0, 1, 2, 3, 4], [5])
    chances = tree.grow([TOKENS[0], TOKENS[4], TOKENS[2]], [1, 5, 3], [0, 1, 2])
    assert chances.argmax(axis=1).tolist() == [TOKENS[1], TOKENS[5], TOKENS[3]]
