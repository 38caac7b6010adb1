"""cogarch reload"""

import argparse
from pathlib import Path

from cogarch.cli.echo import add_connection
from cogarch.cli.scenario_flags import assignments
from cogarch_blackboard import connect


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("actors", nargs="*", help="restart these even if they have not changed")
    parser.add_argument("--set", action="append", default=[], metavar="ACTOR.SETTING=VALUE")
    add_connection(parser)


def run(arguments: argparse.Namespace) -> int:
    return change(arguments.connection, assignments(arguments.set), arguments.actors)


def change(connection: Path | None, settings: dict[str, str], restart: list[str]) -> int:
    with connect(connection, name="terminal") as board:
        wish = {"set": settings, "restart": restart, "folder": str(Path.cwd())}
        changed = board.ask("reload", wish, timeout=600).value
    print(f"replaced {', '.join(changed)}" if changed else "nothing has changed")
    return 0
