from cogarch import Actor, Input, Output, Question
from cogarch.messages import Answer, Select, Source, Utterance
from cogarch.vision import simulated_desk

SCRIPT = (  # seconds, what is clicked, what is said
    (2.0, "mug", "This is the mug."),
    (6.0, "tape", "This is the tape."),
    (10.0, "calculator", "This is my calculator."),
    (14.0, "scissors", "These are the scissors."),
    (18.0, None, "Where is the mug?"),
    (simulated_desk.GONE_AT + 3, None, "Where is the tape?"),
    (simulated_desk.GONE_AT + 8, None, "What do you know?"),
)


class Demo(Actor, single=True):
    """Plays the user, when a camera shows the simulated desk. It has only a client's means."""

    sources = Input(Source, key="source/*")
    select = Output(Select)
    utterance = Question(Utterance, Answer)

    def __init__(self, plays: bool = True) -> None:
        self.plays = plays

    async def start(self) -> None:
        cameras = [entry.source for entry in self.sources.all() if entry.value.kind == "simulated"]
        elapsed = self.context.now() - self.context.started
        for time, clicked, sentence in SCRIPT if cameras and self.plays else ():
            if time < elapsed - 1:  # played before a restart
                continue
            await self.context.sleep(self.context.started + time - self.context.now())
            if clicked:
                box = simulated_desk.position(clicked, self.context.now() - self.context.started)
                self.select.put(Select(box=box, camera=cameras[0]))
                await self.context.sleep(1)
            answer = await self.utterance.ask(Utterance(sentence), timeout=60)
            print(f"“{sentence}” {answer.text}")
