"""Spoken commands through the whole path: voice detection, transcription, parsing and matching names."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.table import Row, main
from cogarch.media.sound import RATE, Samples, read_sound
from cogarch.media.tables import read_table
from cogarch.speech.commands import parse, parse_name
from cogarch.speech.intents import Command, Forget, Teach, Where
from cogarch.speech.listening import Listener
from cogarch.speech.names import match_name, same_words
from cogarch.speech.transcription import Transcriber

INTENTS = {"teach": Teach, "where": Where, "forget": Forget}
TOUR = [("teach", name) for name in ("banana", "dinner", "mustard")] + [
    ("where", name) for name in ("mustard", "dinner", "banana", "dinner", "stapler")
]
# Known names that sound like the ones in the commands and the words.
RIVALS = [
    *("pencil", "staples", "jug", "hole", "tape measure", "lighter", "calendar", "sensors", "sticky tape"),
    *("paper cup", "cooler", "razor", "moose", "keycard", "water bowl", "blue stick", "netbook", "headset"),
    *("phone case", "stain remover", "desk clamp", "bread", "board", "cap", "dock", "hose", "key"),
]


def samples(path: Path) -> Samples:
    return np.concatenate([chunk.samples for chunk in read_sound(path)])


def texts(transcriber: Transcriber, sound: Samples) -> list[str]:
    listener = Listener()
    return [transcriber.follow(utterance) for utterance in listener.push(0, sound) + listener.flush()]


def actions(transcriber: Transcriber, sound: Samples) -> list[Command]:
    return [command for text in texts(transcriber, sound) if (command := parse(text))]


def is_right(commands: Sequence[Command], intent: str, name: str, known: Sequence[str]) -> bool:
    """One command, which the assistant would carry out on the object that was meant."""
    match commands:
        case [Teach(heard) | Where(heard) | Forget(heard) as command] if type(command) is INTENTS[intent]:
            return same_words(match_name(heard, known, strict=intent != "where") or heard, name)
    return False


def commands(transcriber: Transcriber, folder: Path) -> Iterator[Row]:
    rows = read_table(folder / "transcripts.csv", ["file", "intent", "name"])
    names = sorted({row["name"] for row in rows})
    for kind, target in (("clean", "41"), ("noisy", "38")):
        sounds = [samples(folder / kind / row["file"]) for row in rows]
        for label, known in (("known", names), ("new", []), ("new, and like known ones", RIVALS)):
            transcriber.expect(known)
            heard = [actions(transcriber, sound) for sound in sounds]
            right = sum(
                is_right(h, row["intent"], row["name"], known) for h, row in zip(heard, rows, strict=True)
            )
            figure = f"{right} of {len(rows)}"
            if known is RIVALS:
                figure += f"; {sum(getattr(c, 'name', '').lower() in known for h in heard for c in h)} pulled"
            yield Row(f"{kind} commands, names {label}", figure, target=target if known is names else "")


def words(transcriber: Transcriber, folder: Path) -> Iterator[Row]:
    clips = [(path.parent.name, samples(path)) for path in sorted(folder.glob("*/*.flac"))]
    for label, known in (("known", sorted({word for word, _ in clips})), ("new", [])):
        transcriber.expect(known)
        heard = [(word, " ".join(texts(transcriber, sound))) for word, sound in clips]
        right = sum(same_words(parse_name(text) or "", word) for word, text in heard)
        acted = sum(parse(text) is not None for _, text in heard)
        yield Row(
            f"real speakers' single words, {label}", f"{right} of {len(clips)}; {acted} taken for commands"
        )


def tour(transcriber: Transcriber, path: Path) -> Row:
    listener, known, right = Listener(), list[str](), 0
    transcriber.expect()
    for utterance, (intent, name) in zip(listener.push(0, samples(path)), TOUR, strict=True):
        command = parse(transcriber.follow(utterance))
        right += is_right([command] if command else [], intent, name, known)
        if isinstance(command, Teach):
            known.append(command.name.lower())
            transcriber.expect(known)
    return Row("the tour's sentences, names new at first", f"{right} of {len(TOUR)}", target="8")


def measure(data: Path) -> list[Row]:
    transcriber, folder = Transcriber(), data / "speech"
    rows = [*commands(transcriber, folder / "commands"), *words(transcriber, folder / "words")]
    rows.append(tour(transcriber, data / "tour" / "microphone.wav"))
    idle = [samples(path) for path in [*sorted(folder.glob("chatter/*.flac")), folder / "kitchen.flac"]]
    acted = sum(len(actions(transcriber, sound)) for sound in [*idle, np.zeros(20 * RATE, np.int16)])
    return [*rows, Row("actions caused by chatter, kitchen noise and silence", str(acted), target="0")]


if __name__ == "__main__":
    main(measure)
