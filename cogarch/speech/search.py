"""Beam search for the texts that Whisper may have heard."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from cogarch.models.whisper import ROOT, TokenTree

BEAMS = 4
SPREAD = 6.0  # a text whose log-probability is this far behind the best is given up


class Guess(NamedTuple):
    score: float  # log-probability
    text: str


class _Beam(NamedTuple):
    score: float
    tokens: tuple[int, ...]
    node: int  # in the tree


def likely_texts(tree: TokenTree, tokenizer: Tokenizer, prompt: str, longest: int) -> list[Guess]:
    """Texts of under `longest` tokens, best first, read as if `prompt` had been said before the sound."""
    end = tokenizer.token_to_id("<|endoftext|>")
    opening = f"<|startofprev|> {prompt}<|startoftranscript|><|notimestamps|>"
    tokens = tokenizer.encode(opening, add_special_tokens=False).ids
    nodes = range(len(tree), len(tree) + len(tokens))
    chances = tree.grow(tokens, [ROOT, *nodes[:-1]], [len(tokens) - 1])
    beams, ended = [_Beam(0.0, (), nodes[-1])], list[Guess]()
    for _ in range(longest):
        longer = []
        for beam, row in zip(beams, chances, strict=True):
            ended.append(Guess(beam.score + float(row[end]), tokenizer.decode(beam.tokens).strip()))
            for token in np.flatnonzero(row[:end] > row.max() - SPREAD).tolist():
                longer.append(_Beam(beam.score + float(row[token]), (*beam.tokens, token), beam.node))
        longer.sort(reverse=True)
        floor = max([max(ended).score, *(beam.score for beam in longer[:1])]) - SPREAD
        if not (beams := _distinct([beam for beam in longer if beam.score > floor], tokenizer)):
            break
        first = len(tree)
        chances = tree.grow([b.tokens[-1] for b in beams], [b.node for b in beams], range(len(beams)))
        beams = [beam._replace(node=node) for node, beam in enumerate(beams, first)]
    return sorted(ended, reverse=True)


def _distinct(beams: list[_Beam], tokenizer: Tokenizer) -> list[_Beam]:
    """The best few that differ in more than case and punctuation, and do not go round in circles."""
    kept: dict[tuple[str, ...], _Beam] = {}
    for beam in beams:
        words = re.findall(r"\w+", tokenizer.decode(beam.tokens).lower())
        pairs = list(pairwise(word for word in words if len(word) > 1))  # spelling may repeat letters
        if len(set(pairs)) == len(pairs):
            kept.setdefault(tuple(words), beam)
        if len(kept) == BEAMS:
            break
    return list(kept.values())
