from contextlib import closing
from itertools import chain

import numpy as np
import pytest
import zmq

from cogarch_blackboard import Entry, inbox
from cogarch_blackboard.clock import clock
from cogarch_blackboard.codec import encode
from cogarch_blackboard.inbox import Inbox, Line
from cogarch_blackboard.mappings import Overwritten, open_array
from cogarch_blackboard.ring import MOST_SLOTS, Ring, SlotFiles
from cogarch_blackboard.shared_memory import Folder


@pytest.fixture
def ends():
    context, folder = zmq.Context(), Folder()
    with closing(Inbox(context, folder)) as reader, closing(Line(context, reader.address)) as writer:
        yield writer, reader
    context.destroy(0)
    folder.remove()


def message(key, seq, age, size=10):
    time = clock.now() - age
    return encode(Entry(key, bytes(size), seq, time, origin="camera:1", origin_time=time, stream=True))


def taken(reader, keeps):
    ready, _, _ = zmq.select(list(reader.sources), [], [], 20)
    assert ready
    return [entry for source in ready for entry in chain.from_iterable(reader.take(source, keeps))]


def test_a_reader_that_keeps_up_gets_each_entry_by_itself(ends, monkeypatch):
    monkeypatch.setattr(inbox, "FRESH", 60)
    writer, reader = ends
    for seq in range(3):
        writer.send(message("n", seq, 0))
    batches = reader.take(reader.sources[0], lambda key: False)
    assert [[entry.seq for entry in batch] for batch in batches] == [[0], [1], [2]]


def test_a_reader_that_the_writer_has_overtaken_goes_on_with_the_newest(ends, monkeypatch, tmp_path):
    monkeypatch.setattr(inbox, "FRESH", 60)
    writer, reader = ends
    for seq in range(5):
        writer.send(message("n", seq, 0))
    batches = reader.take(reader.sources[0], lambda key: False)
    assert [entry.seq for entry in next(batches)] == [0]
    with closing(Ring(SlotFiles(tmp_path))) as ring, pytest.raises(Overwritten):
        first, *_ = (ring.share(np.zeros(100)) for _ in range(2 * MOST_SLOTS))
        open_array(first.code, first.data)
    assert ([[entry.seq for entry in batch] for batch in batches], reader.skipped) == ([[4]], 3)


@pytest.mark.parametrize("age", [60, -60], ids=["behind", "by another node's clock"])
def test_a_reader_that_is_behind_gets_the_newest_and_all_that_it_joins(ends, age):
    writer, reader = ends
    for seq in range(2000):  # more than the pipe holds, and some too large for it
        writer.send(message("latest", seq, age))
        writer.send(message("joined", seq, age, 5000 if seq % 100 == 99 else 10))
    seqs = {"latest": [], "joined": []}
    while len(seqs["joined"]) < 2000:
        for entry in taken(reader, lambda key: key == "joined"):
            seqs[entry.key].append(entry.seq)
    assert sorted(seqs["joined"]) == list(range(2000))
    assert seqs["latest"][0] > 100
    assert (max(seqs["latest"]), len(seqs["latest"]) + reader.skipped) == (1999, 2000)
