"""Brings an actor's plan, code and models to its process, which may share no disk with the launcher."""

import os
import pickle
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec

from cogarch.runtime.context import Doors
from cogarch.scenario import classes
from cogarch.scenario.graph import Part, Plan
from cogarch.scenario.interface import overrides
from cogarch_blackboard import Board, work
from cogarch_blackboard.codec import encode, unpack, unpacker


class Brief(msgspec.Struct):
    plan: Plan
    replica: int
    sources: dict[str, bytes]  # a user's actor file and the modules beside it, by relative path
    models: dict[str, list[str]]  # each model's files
    files: list[str]  # the settings that name a file
    search_path: list[str]
    folder: str
    doors: Doors


def fetch_models(part: Part) -> dict[str, Path]:
    """Their folders. The launcher downloads them, where a person sees the progress."""
    return (
        {model.name: model.folder() for model in part.build().models()}
        if overrides(part.kind, "models")
        else {}
    )


def serve_item(part: Part, replica: int, doors: Doors, item: str) -> bytes:
    """The launcher's answer to a `work.Brief`."""
    files = {
        name: sorted(f for f in folder.iterdir() if f.is_file())
        for name, folder in fetch_models(part).items()
    }
    named = [key for key, value in part.settings().items() if isinstance(value, Path) and value.is_file()]
    if item in named:
        return Path(part.plan.settings[item]).read_bytes()
    if item:
        model, _, name = item.partition("/")
        return next(file for file in files[model] if file.name == name).read_bytes()
    models = {name: [file.name for file in paths] for name, paths in files.items()}
    search_path = [str(Path(folder).absolute()) for folder in sys.path]
    clients = doors if part.kind.traits.local else Doors()
    return encode(
        Brief(part.plan, replica, _sources(part.plan), models, named, search_path, str(Path.cwd()), clients)
    )


def fetch_brief(board: Board, member: str) -> Brief:
    brief: Brief = unpacker(Brief)(_fetch(board, member, ""))
    return brief


def unpack_part(
    brief: Brief, pickled: bytes | None, board: Board, member: str, cleanup: ExitStack, home: bool
) -> Part:
    reference = brief.plan.reference
    if home:
        os.chdir(brief.folder)
        sys.path += [folder for folder in brief.search_path if folder not in sys.path]
    else:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        copies = {folder / name: source for name, source in brief.sources.items()}
        for setting in brief.files:
            copy = folder / "settings" / setting / Path(brief.plan.settings[setting]).name
            copies[copy], brief.plan.settings[setting] = _fetch(board, member, setting), str(copy)
        for path, content in copies.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        reference = str(folder / Path(reference).name) if brief.sources else reference
    part = Part(brief.plan, pickle.loads(pickled) if pickled else classes.load(reference))
    for model in part.build().models() if brief.models else ():
        replace(
            model, build=partial(_copy_model, board, member, model.name, brief.models[model.name])
        ).folder()
    return part


def _sources(plan: Plan) -> dict[str, bytes]:
    file = Path(plan.reference.rpartition(":")[0])
    if file.suffix != ".py":
        return {}
    loaded = (Path(name) for module in list(sys.modules.values()) if (name := vars(module).get("__file__")))
    beside = {
        p
        for p in loaded
        if p.suffix == ".py" and p.is_relative_to(file.parent) and "site-packages" not in p.parts
    }
    return {
        str(path.relative_to(file.parent)): path.read_bytes() for path in beside | {file} if path.exists()
    }


def _fetch(board: Board, member: str, item: str) -> bytes:
    reply = board.call(work.Brief(member, item))  # type: ignore[arg-type]
    content: bytes = unpack((reply.entries or [])[0].value)
    return content


def _copy_model(board: Board, member: str, model: str, files: list[str], folder: Path) -> None:
    for name in files:
        (folder / name).write_bytes(_fetch(board, member, f"{model}/{name}"))
