"""cogarch scale"""

import argparse

from cogarch.cli.echo import add_connection
from cogarch.cli.reload import change


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("actor")
    parser.add_argument("replicas", type=int)
    add_connection(parser)


def run(arguments: argparse.Namespace) -> int:
    return change(arguments.connection, {f"{arguments.actor}.replicas": str(arguments.replicas)}, [])
