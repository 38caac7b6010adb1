"""A tutor for stacking blocks, built from cogarch's public names alone."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from cogarch import Actor, Output, Question, on
from cogarch_actors.arbiter import Proposal

BLOCK = 12  # pixels
LESSON = [(1, 0), (2, 0), (2, 9), (2, 1), (3, 0), (4, 0)]  # blocks, and how far the top one sticks out


class Picture(Struct):
    pixels: NDArray[np.uint8]


class Tower(Struct):
    blocks: int
    lean: float  # in blocks
    x: float  # pixels in one camera's picture; from both, their difference


class Camera(Actor, sensor=True):
    """Draws the lesson as one eye sees it."""

    picture = Output(Picture, stream=True)

    def __init__(self, eye: int, seconds: float = 0.6) -> None:
        self.eye, self.seconds = eye, seconds

    def setup(self) -> None:
        self.context.finite = True

    async def start(self) -> None:
        for step, (blocks, overhang) in enumerate(LESSON):
            pixels = np.full((120, 160), 30, np.uint8)
            for level in range(blocks):
                x, y = 70 - 4 * self.eye + overhang * (level == blocks - 1), 120 - BLOCK * level
                pixels[y - BLOCK : y, x : x + BLOCK] = 220
            due = self.context.started + self.seconds * (step + 1)
            await self.context.sleep(due - self.context.now())
            self.picture.put(Picture(pixels), captured=due)


class Threshold(Actor):
    level = Output(float, stream=True)

    @on("picture")
    def choose(self, picture: Picture) -> None:
        self.level.put((int(picture.pixels.min()) + int(picture.pixels.max())) / 2)


class Measure(Actor):
    tower = Output(Tower)

    @on("picture", "level")  # a join: each picture with the level that was chosen for it
    def measure(self, picture: Picture, level: float) -> None:
        rows, columns = np.nonzero(picture.pixels > level)
        top, foot = columns[rows == rows.min()].mean(), columns[rows == rows.max()].mean()
        self.tower.put(Tower(round((np.ptp(rows) + 1) / BLOCK), float(top - foot) / BLOCK, float(foot)))


class Stereo(Actor):
    tower = Output(Tower)

    @on("left/tower", "right/tower", within=0.05)  # two sources, joined by time
    def fuse(self, left: Tower, right: Tower) -> None:
        self.tower.put(Tower(min(left.blocks, right.blocks), (left.lean + right.lean) / 2, left.x - right.x))


class Progress(Actor):
    """Remembers the best tower so far, also across a restart."""

    def __init__(self, goal: int) -> None:
        self.goal, self.best = goal, 0

    def snapshot(self) -> int:
        return self.best

    def restore(self, state: int) -> None:
        self.best = state

    @on("tower")
    def note(self, tower: Tower) -> None:
        self.best = max(self.best, tower.blocks)

    @on("to_go")
    def to_go(self, _: None) -> int:  # the return value answers whoever asked
        return max(self.goal - self.best, 0)


class Coach(Actor):
    proposal = Output(Proposal, key="proposal/*")
    to_go = Question(None, int)

    @on("tower")
    async def encourage(self, _: Tower) -> None:
        missing = await self.to_go.ask(None)
        self.proposal.put(Proposal(f"Add {missing} more." if missing else "Well done!"))


class Guard(Actor):
    """Overrules the coach while the tower is about to fall."""

    proposal = Output(Proposal, key="proposal/*")

    @on("tower")
    def warn(self, tower: Tower) -> None:
        if abs(tower.lean) > 0.5:
            self.proposal.put(Proposal("Straighten the top block.", priority=1), ttl=5)
        else:
            self.proposal.retract()
