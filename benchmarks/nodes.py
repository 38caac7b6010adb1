"""The tour with its camera on a second node, both in network namespaces: the traffic, and the answers."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import tour
from benchmarks.table import Row, main
from cogarch.media.video import open_video
from tests.launching import cogarch, printed
from tests.network import HEAD, two_nodes


def measure(data: Path) -> Iterator[Row]:
    with open_video(data / "tour" / "camera.mp4") as video:
        seconds = max(frame.time for frame in video)
    with tempfile.TemporaryDirectory() as folder, two_nodes(folder) as cluster:
        flags = [f"--{name}={value}" for name, value in tour.arguments(data / "tour", folder).items()]
        flags += [f"--ray={HEAD}:6379", "--set=camera.resources.webcam=1", "--print=answer"]
        answers = printed(cogarch("run", "office_assistant", *flags, prefix=cluster.on_head))
        rate = cluster.bytes_from_second_node() / seconds
    right = tour.verdicts(data / "tour", [entry["value"] for entry in answers])
    yield Row(
        "the tour's camera on a second node: all that it sends a second; answers right",
        f"{rate / 1e6:.1f} MB; {sum(right)} of {len(right)}",
        target="3 MB; 8",
    )


if __name__ == "__main__":
    main(measure)
