"""cogarch graph: Mermaid, which GitHub and most editors draw, or Graphviz."""

import argparse
import json
from collections import defaultdict

from cogarch.cli import scenario_flags
from cogarch.framework.scenario.graph import Graph, Wire, by_key

configure_for = scenario_flags.add_arguments


def configure(parser: argparse.ArgumentParser) -> None:
    scenario_flags.add_scenario(parser)
    parser.add_argument("--format", choices=("mermaid", "dot"), default="mermaid")


def run(arguments: argparse.Namespace) -> int:
    graph = scenario_flags.recipe(arguments).graph()
    labels = {name: f"{name} ×{part.plan.replicas}".removesuffix(" ×1") for name, part in graph.parts.items()}
    edges = _edges(graph)
    labels |= {writer: writer for writer, _ in edges if writer not in labels}
    ids = {name: f"n{index}" for index, name in enumerate(labels)}
    if arguments.format == "dot":
        lines = [
            f"{ids[name]} [label={json.dumps(label, ensure_ascii=False)}]" for name, label in labels.items()
        ]
        lines += [
            f"{ids[a]} -> {ids[b]} [label={json.dumps(keys, ensure_ascii=False)}]"
            for (a, b), keys in edges.items()
        ]
        print("digraph {", "  rankdir=LR", *(f"  {line}" for line in lines), "}", sep="\n")
    else:
        lines = [f'{ids[name]}["{label}"]' for name, label in labels.items()]
        lines += [f'{ids[a]} -- "{_escaped(keys)}" --> {ids[b]}' for (a, b), keys in edges.items()]
        print("flowchart LR", *(f"  {line}" for line in lines), sep="\n")
    return 0


def _edges(graph: Graph) -> dict[tuple[str, str], str]:
    wires = graph.wires()
    clients = [Wire("(clients)", key, key, None, "writes") for key in graph.external]
    writers = by_key([*(wire for wire in wires if wire.use in ("writes", "asks")), *clients])
    keys = defaultdict(set)
    for read in (wire for wire in wires if wire.use in ("handles", "reads")):
        for written in writers(read.key):
            keys[written.actor, read.actor].add(written.key)
    return {pair: ", ".join(sorted(names)) for pair, names in keys.items()}


def _escaped(text: str) -> str:
    return "".join(f"#{ord(letter)};" if letter in '"<>#*' else letter for letter in text)
