"""cogarch run"""

import argparse
import logging
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing, redirect_stdout
from pathlib import Path

from cogarch.cli import scenario_flags
from cogarch.cli.echo import json_line
from cogarch.cli.record import add_recording, recording
from cogarch.errors import CogarchError
from cogarch.framework.runtime.entry_writer import EntryWriter
from cogarch.framework.runtime.launch import prepare
from cogarch.framework.runtime.run import Run
from cogarch.framework.scenario.graph import RUNTIME_KEYS
from cogarch.framework.scenario.loader import Recipe
from cogarch.framework.scenario.nodes import suggestion
from cogarch_blackboard.connection import default_path
from cogarch_blackboard.entry import Packed, overlap

log = logging.getLogger("cogarch")

configure_for = scenario_flags.add_arguments


def configure(parser: argparse.ArgumentParser) -> None:
    scenario_flags.add_scenario(parser)
    flag = parser.add_argument
    flag("--print", action="append", default=[], metavar="KEY", help="write this key's entries as JSON lines")
    add_recording(parser)
    flag("--connection", type=Path, metavar="FILE", help="where clients find the address and token")
    flag("--ray", metavar="ADDRESS", help="use this Ray cluster rather than start one")
    flag(
        "--listen", metavar="ADDRESS", help="let other devices in at this address of this machine, encrypted"
    )
    help = "the name or address by which others reach that one, where it differs, as in Docker or WSL"
    flag("--advertise", metavar="HOST", help=help)
    help = "how cameras' pictures cross between a cluster's nodes (default: jpeg)"
    flag("--send-pictures", choices=["jpeg", "lossless"], default="jpeg", help=help)
    flag("--seconds", type=float, help="stop after this long")
    flag("--stepped", action="store_true", help="run in one process, on a virtual clock, without Ray")


def run(arguments: argparse.Namespace) -> int:
    return execute(scenario_flags.recipe(arguments), arguments)


def execute(recipe: Recipe, arguments: argparse.Namespace) -> int:
    graph = recipe.graph()
    known = {wire.key for wire in graph.wires()} | {
        *graph.external,
        *graph.optional,
        *RUNTIME_KEYS,
        "reply/*",
    }
    for key in [*arguments.print, *(arguments.record_key or ())]:
        if not any(overlap(key, other) for other in known):
            raise CogarchError(f"the scenario has no key {key!r}{suggestion(key, known)}")
    out = sys.stdout
    with ExitStack() as cleanup:
        cleanup.enter_context(redirect_stdout(sys.stderr))
        writers: list[tuple[list[str], Callable[[Packed], None]]] = []
        if arguments.print:
            printer = EntryWriter(
                "--print", lambda e: print(json_line(e), file=out, flush=True), waits=arguments.stepped
            )
            writers.append((arguments.print, cleanup.enter_context(closing(printer))))
        if arguments.record:
            writers.append(recording(graph, arguments, cleanup))
        _stop_on_signals()
        running = prepare(
            recipe,
            "stepped" if arguments.stepped else "ray",
            ray=arguments.ray,
            connection=arguments.connection or default_path(),
            listen=arguments.listen,
            advertise=arguments.advertise,
            send_pictures=arguments.send_pictures,
        )
        cleanup.callback(_stop, running)
        _stop_on_signals()  # Ray has set its own
        for keys, sink in writers:
            running.tap(keys, sink)
        running.begin()
        log.info("The actors are running. Ctrl-C stops them.")
        running.wait(arguments.seconds, when_idle=arguments.stepped)
    return 0


def _stop_on_signals() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)


def _stop(running: Run) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)  # a second Ctrl-C would leave things behind
    running.stop()
