"""Which memory a command works on, and keeping a running assistant in step with it."""

import argparse
import logging
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from cogarch.errors import CogarchError
from cogarch.memory import default_folder
from cogarch.memory.database import FILE_NAME
from cogarch_blackboard import BlackboardError, Board, Connection, connect
from cogarch_blackboard.connection import default_path

log = logging.getLogger(__name__)


def add_memory(parser: argparse.ArgumentParser, default: Any = None) -> None:
    parser.add_argument(
        "--memory",
        type=Path,
        metavar="FOLDER",
        default=default,
        help="by default that of the running assistant, or else your own",
    )


@contextmanager
def chosen_memory(named: Path | None, *, changes: bool = False, creates: bool = False) -> Iterator[Path]:
    """The memory's folder. If an assistant runs on it, it knows of the `changes` when the block ends."""
    with ExitStack() as stack:
        assistant = _assistant(stack) if changes or named is None else None
        folder = (named.expanduser() if named else assistant[1] if assistant else default_folder()).resolve()
        if named and not creates and not (folder / FILE_NAME).is_file():
            raise CogarchError(
                f"there is no memory in {named}; check the path, or start one with `cogarch teach`"
            )
        yield folder
        if changes and assistant and assistant[1].resolve() == folder:
            try:
                assistant[0].ask("memory/revision")
            except BlackboardError as error:
                log.warning("the change is stored, but the assistant has not confirmed it: %s", error)


def _assistant(stack: ExitStack) -> tuple[Board, Path] | None:
    """This user's running scenario and its memory, if it keeps one on the disk."""
    try:
        connection = Connection.read(default_path())
        address = urlsplit(connection.address)
        # A killed run leaves its file behind, and ZeroMQ would wait for it to come back.
        socket.create_connection((address.hostname, address.port or 0), timeout=1).close()
        board = stack.enter_context(connect(connection, name="terminal"))
        folder = board.get("memory_folder")
    except (BlackboardError, OSError):
        return None
    return (board, Path(folder.value)) if folder and folder.value else None
