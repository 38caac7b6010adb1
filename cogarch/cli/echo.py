"""cogarch echo"""

import argparse
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from cogarch_blackboard import Disconnected, connect
from cogarch_blackboard.codec import to_json, unpack
from cogarch_blackboard.entry import Packed


def add_connection(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--connection", type=Path, metavar="FILE", help="of another run than this user's last"
    )


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("key", help="a key, or a prefix followed by *")
    parser.add_argument("--count", type=int, help="stop after so many entries")
    parser.add_argument("--initial", action="store_true", help="begin with the present entries")
    add_connection(parser)


def run(arguments: argparse.Namespace) -> int:
    with connect(arguments.connection, name="echo") as board:
        watch, printed = board.watch(arguments.key, initial=arguments.initial), 0
        with suppress(Disconnected):
            while printed != arguments.count:
                print(json_line(watch.next_packed()), flush=True)
                printed += 1
    return 0


def json_line(entry: Packed) -> str:
    return to_json(replace(entry, value=unpack(entry.value)))
