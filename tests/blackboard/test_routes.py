"""Which actors are told when clients begin and cease to watch."""

from cogarch_blackboard import work
from cogarch_blackboard.hub import Hub


def test_only_the_writers_of_a_stream_hear_that_it_is_watched():
    sent = []
    router = Hub("run", lambda: 0.0, lambda peer, message: sent.append((peer, message))).router
    writers = {"camera": ("frame",), "bidder": ("bid/*",), "reader": ()}
    for name, streams in writers.items():
        router.enrol(name, work.Role(name, 0, 1, (), streams=streams))
        router.handle(name, work.Ready(name, "home", name))
    router.activate(list(writers), 0.0)

    def told(*patterns):
        sent.clear()
        router.want(set(patterns))
        return {peer: routes.wanted for peer, routes in sent}

    assert told("answer") == {}
    assert told("answer", "frame") == {"camera": ["answer", "frame"]}
    assert told("answer", "frame") == {}
    assert told("frame", "bid/left") == {"bidder": ["bid/left", "frame"]}
    assert told("bid/left") == {"camera": ["bid/left"]}
    assert told("*") == {"camera": ["*"], "bidder": ["*"]}
