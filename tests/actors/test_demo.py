import json

import pytest

import cogarch
from cogarch import Actor, Entry, Output, on
from cogarch.cli import main
from cogarch.messages import Answer, Select, Selection, Utterance
from cogarch_actors.demo import SCRIPT


class Assistant(Actor):
    selection = Output(Selection)

    @on("select")
    def select(self, wish: Select):
        self.selection.put(Selection("camera", 0, "client", "selected" if wish.box else "nothing"))

    @on("utterance")
    def answer(self, _: Entry[Utterance]) -> Answer:
        return Answer("learned", "Learned.")


@pytest.fixture
def run():
    camera = {"use": "camera", "with": {"source": "simulated", "rate": 0.01}}
    actors = {"camera": camera, "demo": {"use": "demo"}, "assistant": {"use": Assistant}}
    with cogarch.start({"external": ["client/*"], "actors": actors}, host="stepped") as running:
        yield running


def said(run):
    return [entry.value["text"] for entry in run.board.history("utterance") if entry.source == "demo"]


def test_left_alone_it_plays_all_and_leaves_nothing_selected(run):
    run.advance(4)
    assert run.board.get("select").value["box"] is None
    run.advance(120)
    assert said(run) == [sentence for *_, sentence in SCRIPT]


@pytest.mark.parametrize(
    ("key", "value", "selected"),
    [
        ("client/active", True, None),
        ("select", {"box": [1, 2, 3, 4]}, [1, 2, 3, 4]),
        ("utterance", {"text": "hi"}, None),
    ],
)
def test_it_hands_over_between_its_click_and_its_sentence_and_for_good(run, key, value, selected):
    run.advance(6.2)
    assert run.board.get("select").value["box"]
    run.board.put(key, value)
    run.advance(1)
    run.kill("demo")
    run.advance(120)
    assert said(run) == ["This is the mug."]
    assert run.board.get("select").value["box"] == selected


def test_a_replay_has_its_clicks_and_sentences(tmp_path, monkeypatch, capsys):
    def printed(*words):
        assert (
            main([*words, "desk.yaml", "--stepped", "--seconds=8", "--print=select", "--print=utterance"])
            == 0
        )
        return [json.loads(line)["value"] for line in capsys.readouterr().out.splitlines()]

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    camera = {"use": "camera", "with": {"source": "simulated", "rate": 1}}
    actors = {"camera": camera, "demo": {"use": "demo"}, "assistant": {"use": f"{__file__}:Assistant"}}
    (tmp_path / "desk.yaml").write_text(json.dumps({"external": ["client/*", "utterance"], "actors": actors}))
    assert printed("run", "--record=desk.mcap") == printed("replay", "desk.mcap") != []


def test_it_stops_when_a_real_camera_takes_the_desks_place(run):
    run.advance(4)
    run.reload({"camera.source": "client"})
    run.advance(120)
    assert said(run) == ["This is the mug."]
