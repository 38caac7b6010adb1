"""cogarch say"""

import argparse

from cogarch.cli.echo import add_connection
from cogarch_blackboard import connect
from cogarch_blackboard.codec import to_json


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="+", help='such as "where is the mug?"')
    parser.add_argument("--json", action="store_true", help="print the whole answer")
    add_connection(parser)


def run(arguments: argparse.Namespace) -> int:
    with connect(arguments.connection, name="terminal") as board:
        answer = board.ask("utterance", {"text": " ".join(arguments.words)}, timeout=30).value
    print(to_json(answer) if arguments.json or not isinstance(answer, dict) else answer.get("text"))
    return 0
