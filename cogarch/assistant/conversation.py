"""What the assistant does and says for each command."""

from typing import Literal

import msgspec

from cogarch.assistant import wording
from cogarch.assistant.situation import Refusal, Situation
from cogarch.assistant.vocabulary import groups_of
from cogarch.memory import requests
from cogarch.memory.records import KnownObject
from cogarch.messages import Answer, Change, Naming, Objects, Select, Selection, Tracked, View
from cogarch.speech import intents
from cogarch.speech.names import match_name

REMEMBERED_FOR = 60.0  # seconds for which "no, ..." and "it" refer to the last exchange
SHAPE = "shape"
_UNDONE = {
    "teach": "I took back that lesson about the {name}.",
    "correct": "It is the {previous} again.",
    "rename": "It is called {previous} again.",
    "forget": "I know the {name} again.",
    "delete_view": "That view of the {name} is back.",
}


class Context(msgspec.Struct):
    """The last exchange."""

    time: float = 0.0
    act: Literal["", "teach", "where", "identify", "forget", "rename"] = ""
    object: int | None = None
    camera: str = ""
    track: int | None = None
    selection: float | None = None  # the `since` of the last one that was named


class Conversation:
    def __init__(self, situation: Situation) -> None:
        self.situation, self.context = situation, Context()
        self._services = situation.services
        self._start = self._end = 0.0

    async def obey(self, command: intents.Command, start: float, end: float) -> Answer:
        self._start, self._end = start, end
        if end > self.context.time + REMEMBERED_FOR:
            self.context = Context(selection=self.context.selection)
        match command:
            case intents.Teach(name, categories):
                selection = await self.this()
                return await self.teach(name, categories, selection, selection.views)
            case intents.Where(name, categories):
                return await self._where(name, categories)
            case intents.WhereAny(categories):
                return await self._where_any(categories)
            case intents.Identify():
                return await self._identify()
            case intents.Describe(group):
                return await self._describe(group)
            case intents.ListKnown():
                names = self.situation.catalogue.names
                text = (
                    f"I know {wording.listed([f'the {n}' for n in names])}."
                    if names
                    else "I know nothing yet."
                )
                return Answer("known", text, names=names)
            case intents.Correct(name, categories):
                return await self._correct(name, categories)
            case intents.Misheard(name):
                return await self._misheard(name)
            case intents.Deny(name):
                return await self._deny(name)
            case intents.Label(categories, present):
                return await self._label(categories, present)
            case intents.Rename(old, new):
                return await self._rename(self._known(old).id if old else await self._it(), new)
            case intents.Forget(name):
                return await self._forget(name)
            case intents.Undo():
                return self._undone(await self.situation.change(requests.Undo()))
            case intents.Unlearn():
                return Answer(
                    "undone",
                    f"I took back what I taught myself from {await self._services.unlearn()} sightings.",
                )
            case intents.DeclareCategory(category, group):
                await self.situation.change(requests.Declare([category], group))
                return Answer("declared", f"Now I know that {category} is a {group or 'category'}.")
            case intents.DeclareGroup(group):
                await self.situation.change(requests.Declare([], group))
                return Answer("declared", f"Now I know that {group} is a group.")
            case intents.Cancel():
                self._services.select(Select())
                return Answer("cancelled", "All right.")

    async def this(self) -> Selection:
        return await self.situation.this(self._start, self._end, self.context.selection)

    async def teach(
        self, name: str, categories: tuple[str, ...], selection: Selection, views: list[View]
    ) -> Answer:
        catalogue = self.situation.catalogue
        name = match_name(name, catalogue.names, strict=True) or name
        before = self.situation.selected(selection)
        labels = dict.fromkeys(await self._with_shape(name, categories), True)
        change = await self.situation.change(requests.Teach(name, views, labels))
        self.context.selection = selection.since
        answer = await self._learned(change, selection.camera, selection.track)
        answer.box, answer.categories = answer.box or selection.box, list(labels)
        if before and before.name and before.object != change.object_id:
            answer.text += f" It looks like the {before.name}."
        if selection.remarks:
            answer.text += (
                f" The view is {wording.listed(selection.remarks)}, so show it to me again some time."
            )
        return answer

    async def _with_shape(self, name: str, categories: tuple[str, ...]) -> tuple[str, ...]:
        """In "red cup", the word after the known ones is a shape, although nobody has declared it."""
        rest = [word for word in name.lower().split() if word not in categories]
        shapes = [rest[-1]] if categories and len(rest) == 1 and name.lower().endswith(rest[-1]) else []
        known = {category for members in groups_of(self.situation.catalogue).values() for category in members}
        if shapes:  # even if it is known, so that a sentence which is delivered again asks the same
            await self.situation.change(requests.Declare([s for s in shapes if s not in known], SHAPE, True))
        return (*categories, *shapes)

    async def _learned(self, change: Change, camera: str, track: int | None) -> Answer:
        assert change.object_id is not None
        self._remember("teach", change.object_id, camera, track)
        answer = Answer("learned", f"Learned the {change.name}.", change.name, camera=camera, track=track)
        if track is not None:
            self._services.name(Naming(camera, track, change.object_id))

            def labelled() -> list[tuple[Tracked, Objects]]:
                return self.situation.in_view(
                    lambda thing: (thing.track, thing.object) == (track, change.object_id)
                )

            if await self._services.until(labelled, 1.0):  # so that "where" works at once
                answer.box = labelled()[0][0].box
        return answer

    async def _where(self, heard: str, categories: tuple[str, ...] = ()) -> Answer:
        name = match_name(heard, self.situation.catalogue.names)
        known = self.situation.catalogue.named(name) if name else None
        self._remember("where", known.id if known else None)
        if known is None or known.name is None:
            if categories and set(heard.lower().split()) <= set(categories) and self._taught(categories):
                return await self._where_any(categories)
            return Answer("unknown", f"I don't know the {heard}. Point at it and tell me its name.", heard)
        if found := await self.situation.search(lambda thing: thing.object == known.id, self._end):
            return self._visible(f"The {known.name} {wording.verb(known.name)}", *found[0])
        seen = await self._services.last_seen(known.id)
        if seen is None:
            return Answer("last_seen", f"I know the {known.name}, but have not seen it here.", known.name)
        when = wording.age(self._services.now() - seen.time)
        text = f"I last saw the {known.name} {when}{self._through(seen.camera)}."
        extras = {"seen": seen.time, "picture": seen.jpeg, "pose": seen.pose, "anchor": seen.anchor}
        return Answer("last_seen", text, known.name, camera=seen.camera, **extras)

    async def _where_any(self, categories: tuple[str, ...]) -> Answer:
        wanted, kind = set(categories), " ".join(categories)
        if not self._taught(categories):
            return Answer("unknown", f"Nobody has shown me anything {kind} yet.", categories=list(categories))
        labels = {known.id: known.labels for known in self.situation.catalogue.objects}

        def fits(thing: Tracked) -> bool:
            said = labels.get(thing.object or 0, {})
            return all(said.get(category, category in thing.categories) for category in wanted)

        await self._services.until(lambda: self.situation.in_view(fits), 1.5)
        if found := self.situation.in_view(fits):
            name = found[0][0].name
            answer = self._visible(
                f"The {name} {wording.verb(name)}" if name else f"Something {kind} is", *found[0]
            )
        else:
            answer = Answer("not_visible", f"I see nothing {kind}.")
        answer.categories = list(categories)
        return answer

    async def _identify(self) -> Answer:
        selection = await self.this()
        found = await self.situation.search(lambda t: t.track == selection.track and bool(t.name), self._end)
        thing = found[0][0] if found else None
        self._remember("identify", thing.object if thing else None, selection.camera, selection.track)
        if thing and thing.name:
            text = f"{'Those are' if wording.verb(thing.name) == 'are' else 'That is'} the {thing.name}."
            return Answer(
                "identified",
                text,
                thing.name,
                thing.box,
                selection.camera,
                thing.track,
                categories=thing.categories,
            )
        return Answer(
            "unknown",
            "I don't know that one. What is it?",
            None,
            selection.box,
            selection.camera,
            selection.track,
        )

    async def _describe(self, group: str) -> Answer:
        selection = await self.this()
        thing = self.situation.selected(selection)
        self._remember("identify", thing.object if thing else None, selection.camera, selection.track)
        said = next(
            (k.labels for k in self.situation.catalogue.objects if thing and k.id == thing.object), {}
        )
        judged = dict.fromkeys(await self._services.categorise(selection.views[0]), True) | said
        members = groups_of(self.situation.catalogue).get(group, [])
        categories = [category for category, present in judged.items() if present and category in members]
        text = f"It is {wording.listed(categories)}." if categories else f"I can't tell its {group} yet."
        status, name = "described" if categories else "unknown", thing.name if thing else None
        return Answer(
            status, text, name, selection.box, selection.camera, selection.track, categories=categories
        )

    async def _correct(self, name: str, categories: tuple[str, ...]) -> Answer:
        context = self.context
        if context.act == "where" and (shown := self.situation.in_view(lambda t: t.track == context.track)):
            if self.situation.pointed < context.time and not self.situation.selected_since(context.time):
                self.situation.select(Select(box=shown[0][0].box, camera=context.camera))
        elif context.act == "teach" and not self.situation.selected_since(
            context.time, other_than=context.track
        ):
            return await self._misheard(name)
        selection = await self.this()
        return await self.teach(name, categories, selection, selection.views)

    async def _misheard(self, name: str) -> Answer:
        context = self.context
        if context.act == "teach":
            return await self._learned(
                await self.situation.change(requests.Correct(name)), context.camera, context.track
            )
        if context.act == "rename" and context.object:
            return await self._rename(context.object, name)
        if context.act == "forget":
            if context.object:
                await self.situation.change(requests.Undo())
            return await self._forget(name)
        if context.act == "where":
            return await self._where(name)
        raise Refusal("not_understood", "I don't know what to correct. Say the whole sentence again.")

    async def _deny(self, heard: str) -> Answer:
        known, context = self._known(heard), self.context
        if context.act == "teach" and context.object == known.id:
            await self.situation.change(requests.Undo())
        elif context.object != known.id or context.track is None:
            selection = await self.this()
            self._remember("identify", None, selection.camera, selection.track)
        if self.context.track is not None:
            self._services.name(Naming(self.context.camera, self.context.track, known.id, right=False))
        self.context.act = "identify"
        return Answer("corrected", f"All right, that is not the {known.name}. What is it?", known.name)

    async def _label(self, categories: tuple[str, ...], present: bool) -> Answer:
        labels, context = dict.fromkeys(categories, present), self.context
        if context.object and not self.situation.selected_since(context.time, other_than=context.track):
            change = await self.situation.change(requests.Teach(context.object, [], labels))
        else:
            selection = await self.this()
            thing = self.situation.selected(selection)
            change = await self.situation.change(
                requests.Teach(thing.object if thing else None, selection.views, labels)
            )
            self._remember("identify", change.object_id, selection.camera, selection.track)
            if selection.track is not None and change.object_id is not None:
                self._services.name(Naming(selection.camera, selection.track, change.object_id))
        text = f"Learned that it is {'' if present else 'not '}{wording.listed(categories)}."
        return Answer("learned", text, change.name, categories=list(categories))

    async def _rename(self, object_id: int, name: str) -> Answer:
        change = await self.situation.change(requests.Rename(object_id, name))
        self._remember("rename", object_id)
        return Answer(
            "renamed", f"The {change.previous_name or 'thing'} is now called {change.name}.", change.name
        )

    async def _forget(self, heard: str) -> Answer:
        names = self.situation.catalogue.names
        self._remember("forget", None)
        name = match_name(heard, names, strict=True)
        if name is None:
            hint = f" Did you mean the {close}?" if (close := match_name(heard, names)) else ""
            return Answer("unknown", f"I don't know the {heard}.{hint}", heard)
        change = await self.situation.change(requests.Forget(name))
        self._remember("forget", change.object_id)
        return Answer("forgotten", f"I forgot the {name}. You can undo that for five minutes.", name)

    async def _it(self) -> int:
        if self.context.object and not self.situation.selected_since(
            self.context.time, other_than=self.context.track
        ):
            return self.context.object
        thing = self.situation.selected(await self.this())
        if thing is None or thing.object is None:
            raise Refusal("unknown", "I don't know that one. Tell me what it is.")
        return thing.object

    def _undone(self, change: Change) -> Answer:
        context = self.context
        if (
            change.kind == "teach"
            and context.act == "teach"
            and context.track is not None
            and change.object_id
        ):
            self._services.name(Naming(context.camera, context.track, change.object_id, right=False))
        self.context = Context()
        text = _UNDONE.get(change.kind, "Undone.").format(
            name=change.name or "thing", previous=change.previous_name
        )
        return Answer("undone", text, change.previous_name or change.name)

    def _known(self, heard: str) -> KnownObject:
        catalogue = self.situation.catalogue
        known = catalogue.named(match_name(heard, catalogue.names) or heard)
        if known is None:
            raise Refusal("unknown", f"I don't know the {heard}.")
        return known

    def _taught(self, categories: tuple[str, ...]) -> bool:
        objects = self.situation.catalogue.objects
        return all(any(known.labels.get(category) for known in objects) for category in categories)

    def _visible(self, subject: str, thing: Tracked, view: Objects) -> Answer:
        self._remember("where", thing.object, view.camera, thing.track)
        text = f"{subject} {wording.place(thing, view)}{self._through(view.camera)}."
        return Answer(
            "visible", text, thing.name, thing.box, view.camera, thing.track, categories=thing.categories
        )

    def _through(self, camera: str) -> str:
        return f", on the camera {camera}" if len(self.situation.views) > 1 else ""

    def _remember(self, act: str, object_id: int | None, camera: str = "", track: int | None = None) -> None:
        self.context = Context(self._services.now(), act, object_id, camera, track, self.context.selection)  # type: ignore[arg-type]
