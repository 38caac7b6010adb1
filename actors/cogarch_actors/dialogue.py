from typing import TYPE_CHECKING

from cogarch import Actor, Entry, Input, Output, Question, every, on
from cogarch.assistant.cameras import key_of
from cogarch.assistant.dialogue.conversations import Conversations
from cogarch.assistant.dialogue.situation import Services
from cogarch.assistant.dialogue.state import DialogueState
from cogarch.errors import CogarchError
from cogarch.memory.records import ObjectPlaces
from cogarch.memory.requests import ChangeWanted, PlacesWanted, SightingsWanted
from cogarch.messages import (
    Answer,
    Attending,
    Catalogue,
    CategoryAnswer,
    CategoryQuestion,
    Change,
    CommandCall,
    Menu,
    Naming,
    Objects,
    Pointing,
    Select,
    Selection,
    Sighting,
    Source,
    Utterance,
    View,
)

if TYPE_CHECKING:
    from cogarch.framework.pretrained import PretrainedFiles


class Dialogue(
    Actor, single=True, optional=("overheard", "phrases/*", "command/*", "question/*", "memory/places")
):
    """Gives each utterance one answer, in the conversation of its camera."""

    answer = Output(Answer)
    attending = Output(Attending)
    utterance = Output(Utterance)
    menu = Output(Menu)
    menus = Output(Menu, key="menu/*")
    naming = Output(Naming)
    adapt_skin = Output(bool)
    select = Output(Select)
    selects = Input(Select, key="select")
    selection = Input(Selection)
    sources = Input(Source, key="source/*")
    change = Question(ChangeWanted, Change, key="memory/change")
    revision = Question(None, int, key="memory/revision")
    last_seen = Question(int, Sighting | None, key="memory/last_seen")
    history = Question(SightingsWanted, list[Sighting], key="memory/sightings")
    places = Question(PlacesWanted, list[ObjectPlaces], key="memory/places")
    command = Question(CommandCall, Answer, key="command/*")
    categorise = Question(View, list[str])
    best_question = Question(None, CategoryQuestion | None, key="question/ask")
    answer_question = Question(CategoryAnswer, Change | None, key="question/answer")
    unlearn = Question(None, int)

    def __init__(self, wake_word: str | None = None) -> None:
        """wake_word: with one, speech counts only if it begins with it, or replies to the assistant."""
        if wake_word is not None and not any(letter.isalnum() for letter in wake_word):
            raise CogarchError(f"the wake word {wake_word!r} cannot be said; give a word, or null for none")
        self.wake_word = wake_word

    def models(self) -> "list[PretrainedFiles]":
        from cogarch.models.minilm import MINILM

        return [MINILM]

    def setup(self) -> None:
        services = Services(
            now=self.context.now,
            started=lambda: self.context.started,
            until=self.context.until,
            in_thread=self.context.in_thread,
            change=lambda wish: self.change.ask(wish, timeout=60),
            revision=lambda: self.revision.ask(None, timeout=60),
            last_seen=self.last_seen.ask,
            sightings=self.history.ask,
            places=self.places.ask,
            call=lambda command, call: self.command.ask(call, under=command, timeout=30),
            categorise=lambda view: self.categorise.ask(view, timeout=30),
            question=lambda: self.best_question.ask(None, timeout=30),
            answer=lambda reply: self.answer_question.ask(reply, timeout=60),
            unlearn=lambda: self.unlearn.ask(None, timeout=30),
            name=self.naming.put,
            select=self.select.put,
            adapt_skin=lambda: self.adapt_skin.put(True),
        )
        self.conversations = Conversations(services, self.wake_word)
        self.surroundings = self.conversations.surroundings
        self.kept: dict[str, DialogueState] = {}  # as they were after the last whole sentence
        self.offered: dict[str | None, Menu] = {}
        self.replying = False

    def start(self) -> None:
        self.recall_selections()
        self.offer()
        self.attending.put(self.conversations.attending())

    def recall_selections(self) -> None:
        """Take up what was selected before a restart. The present `selection` is only one camera's."""
        for source in self.sources.all():
            self.note_camera(source)
        selections = self.selection.history()
        results = {selection.origin for selection in selections}
        for wish in self.selects.history():  # but for those whose result has left the history
            if wish.origin in results or not selections or wish.time >= selections[0].time:
                self.await_selection(wish)
        for selection in selections:
            self.note_selection(selection)

    def snapshot(self) -> dict[str, DialogueState]:
        return self.kept

    def restore(self, state: dict[str, DialogueState]) -> None:
        self.kept = state
        self.conversations.restore(state)

    @on("utterance")
    async def reply(self, utterance: Entry[Utterance]) -> None:
        attending, self.replying = self.conversations.attending(), True
        try:
            answer = await self.conversations.reply(utterance.value, utterance.time)
        finally:
            self.kept, self.replying = self.conversations.states(), False
        self.offer()
        if self.conversations.attending() != attending:
            self.attending.put(self.conversations.attending())
        self.answer.put(answer, reply_to=utterance)

    @on("overheard")
    async def pick_out(self, talk: Utterance) -> None:
        """Make an utterance of talk that is a question or an added command. Only this actor can tell."""
        if await self.conversations.understands(talk):
            self.utterance.put(talk)

    @every(1.0)
    def offer(self) -> None:
        """Keep the menus current: a question ends with time, or with another selection."""
        for menu in [] if self.replying else self.conversations.menus():
            if menu != self.offered.get(menu.camera):
                self.offered[menu.camera] = menu
                self.menus.put(menu, under=key_of(menu.camera)) if menu.camera else self.menu.put(menu)

    @on("phrases/*", initial=True)
    def note_phrases(self, phrases: Entry[list[str] | None]) -> None:
        self.conversations.added.offer(phrases.key, phrases.value or [])

    @on("catalogue", initial=True, latest=True)
    def note_catalogue(self, catalogue: Catalogue) -> None:
        self.surroundings.catalogue = catalogue

    @on("objects")
    def note_objects(self, objects: Objects) -> None:
        self.surroundings.note_objects(objects)
        for situation in self.conversations.situations(objects.camera):
            situation.note_objects(objects)

    @on("source/*")
    def note_camera(self, source: Entry[Source]) -> None:
        self.surroundings.cameras.note(source)

    @on("pointing")
    def note_pointing(self, pointing: Pointing) -> None:
        for situation in self.conversations.situations(pointing.camera) if pointing.tip else ():
            situation.note_pointing(self.context.now())

    @on("select")
    def await_selection(self, wish: Entry[Select]) -> None:
        for situation in self.conversations.situations(wish.value.camera):
            situation.await_selection(wish.origin, wish.time, wish.source == self.context.name)

    @on("selection")
    def note_selection(self, selection: Entry[Selection]) -> None:
        self.conversations.note_selection(selection.value, selection.origin)
