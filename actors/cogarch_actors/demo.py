from contextlib import suppress
from typing import Any

from cogarch import Actor, Input, Output, Question, on
from cogarch.messages import Answer, Select, Selection, Source, Utterance
from cogarch.vision import simulated_desk
from cogarch_blackboard.errors import Conflict

SCRIPT = (  # seconds, what is clicked, what is said
    (2.0, "mug", "This is the mug."),
    (6.0, "tape", "This is the tape."),
    (10.0, "calculator", "This is my calculator."),
    (14.0, "scissors", "These are the scissors."),
    (18.0, None, "Where is the mug?"),
    (simulated_desk.GONE_AT + 3, None, "Where is the tape?"),
    (simulated_desk.GONE_AT + 8, None, "What do you know?"),
)
OUTLINED_WITHIN = 30.0  # seconds


class Demo(Actor, single=True, sensor=True):  # so that a recording keeps its clicks and sentences
    """Plays the user on the simulated desk, with only a client's means, until a person joins in."""

    sources = Input(Source, key="source/*")
    active = Input(Any, key="client/active")
    selects = Input(Select, key="select")
    sentences = Input(Utterance, key="utterance")
    select = Output(Select)
    utterance = Question(Utterance, Answer)

    def __init__(self, plays: bool = True) -> None:
        self.plays = plays
        self.speaking = self.outlining = False

    async def start(self) -> None:
        elapsed = self.context.now() - self.context.started
        for time, clicked, sentence in SCRIPT if self.plays and self.camera() else ():
            if time < elapsed - 1:  # played before a restart
                continue
            await self.context.sleep(self.context.started + time - self.context.now())
            if clicked and self.has_turn():
                box = simulated_desk.position(clicked, self.context.now() - self.context.started)
                self.select.put(Select(box=box, camera=self.camera()))
                self.outlining = True
                await self.context.sleep(1)
                # A sentence that waited for the outline would take a person's click meanwhile for its own.
                await self.context.until(lambda: not self.outlining, OUTLINED_WITHIN)
            if not self.has_turn():
                self.let_go()
                print("The desk is yours.")
                return
            self.speaking = True
            answer = await self.utterance.ask(Utterance(sentence), timeout=60)
            self.speaking = False
            self.let_go()
            print(f"“{sentence}” {answer.text}")

    @on("selection")
    def note_selection(self, selection: Selection) -> None:
        self.outlining = selection.state == "outlining"

    @on("client/active")
    def hand_over(self, _: Any) -> None:
        if not self.speaking:
            self.let_go()

    def camera(self) -> str | None:
        return next((entry.source for entry in self.sources.all() if entry.value.kind == "simulated"), None)

    def has_turn(self) -> bool:
        """Whether the desk is still simulated, and nobody else has touched the page, selected or spoken."""
        writers = {entry.source for port in (self.selects, self.sentences) for entry in port.history()}
        return bool(self.camera()) and not self.active.get() and writers <= {self.context.name}

    def let_go(self) -> None:
        """End the script's own selection, on which a person's name could land. Theirs stays."""
        last = self.selects.get()
        if last and last.source == self.context.name and last.value.box:
            with suppress(Conflict):
                self.select.put(Select(camera=last.value.camera), if_seq=last.seq)
