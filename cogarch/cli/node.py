"""cogarch node"""

import argparse
import signal
import sys

from cogarch.framework.runtime.cluster import serve_node


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("address", help="of this machine, on the network that the nodes share")
    parser.add_argument("--join", metavar="HOST:PORT", help="the head; without it, this node is the head")
    parser.add_argument("--port", type=int, default=6379, help="of the head (default: 6379)")
    help = "something that this node has and actors can ask for, such as learning=1"
    parser.add_argument(
        "--resource", type=resource, action="append", default=[], metavar="NAME=AMOUNT", help=help
    )


def resource(text: str) -> tuple[str, float]:
    name, amount = text.split("=")
    return name.strip(), float(amount)


def run(arguments: argparse.Namespace) -> int:
    signal.signal(signal.SIGINT, lambda *_: sys.exit(130))  # Ray's command would report Ctrl-C as a failure
    serve_node(arguments.address, arguments.port, arguments.join, dict(arguments.resource))
    return 0
