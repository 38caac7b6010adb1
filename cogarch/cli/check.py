"""cogarch check"""

import argparse

from cogarch.cli import scenario_flags

configure = scenario_flags.add_scenario
configure_for = scenario_flags.add_arguments


def run(arguments: argparse.Namespace) -> int:
    graph = scenario_flags.recipe(arguments).graph()
    keys = {wire.key for wire in graph.wires()}
    print(f"{arguments.scenario} is sound: {len(graph.parts)} actors, {len(keys)} keys")
    return 0
