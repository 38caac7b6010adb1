"""The examples of the manual, as it is and as it was released."""

import argparse
import re
import shlex
from importlib import import_module
from pathlib import Path

import cv2
import numpy as np
import pytest

import cogarch
from cogarch.cli import COMMANDS, main
from cogarch.framework.scenario.loader import Recipe
from cogarch.media.video_writer import write_video
from cogarch.vision.simulated_desk import render
from tests.generated.turntable import photograph

ROOT = Path(__file__).parents[1]
RELEASED = ROOT / "tests" / "manual_0.1.0.md"
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md")), RELEASED]


def blocks(kind, pages=PAGES):
    found = (
        (page, text)
        for page in pages
        for text in re.findall(rf"(?ms)^```{kind}\n(.*?)^```", page.read_text())
    )
    return [pytest.param(text, id=page.stem) for page, text in found]


@pytest.mark.parametrize("code", blocks("python run"))
def test_python_runs(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code, {"__name__": "example"})


@pytest.mark.parametrize("text", blocks("yaml check"))
def test_scenarios_check(text, tmp_path):
    (tmp_path / "example.yaml").write_text(text)
    [learner] = blocks("python run", [ROOT / "docs" / "schedules.md"])
    (tmp_path / "mine.py").write_text(*learner.values)
    assert Recipe(tmp_path / "example.yaml").graph().parts


@pytest.mark.parametrize("script", blocks("sh"))
def test_commands_parse(script):
    for line in re.findall(r"(?m)^cogarch (.*)", script.replace("\\\n", " ")):
        name, *words = shlex.split(re.split(r" [|>] ", line)[0], comments=True)
        assert name in COMMANDS
        command, parser = import_module(f"cogarch.cli.{name}"), argparse.ArgumentParser()
        command.configure(parser)
        if any(word.endswith(".yaml") for word in words):  # the reader's own file, with flags of its own
            parser.parse_known_args(words)
            continue
        getattr(command, "configure_for", lambda *_: None)(parser, words)
        parser.parse_args(words)


def released(kind, *words):
    """The released examples of a kind that have any of these words."""
    texts = [text for block in blocks(kind, [RELEASED]) for text in block.values]
    chosen = [text for text in texts if any(word in text for word in words)]
    assert chosen
    return chosen


@pytest.fixture
def readers_files(tmp_path, monkeypatch):
    """The photos and videos that the examples name, with something at each point that they give."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    desk = np.roll(render(0), 60, axis=1)
    for folder in ("more", "portraits"):
        Path(folder).mkdir()
    for name in ("desk.jpg", "kitchen.jpg", "photo.jpg", "more/desk_2.jpg"):
        cv2.imwrite(name, desk)
    cv2.imwrite("portraits/tape.jpg", render(0)[245:365, 490:610])
    for name in ("desk.mov", "clip.mp4", "turning.mp4"):
        write_video(name, ((time, render(time)) for time in (0, 0.1, 0.2)))
    Path("boxes.csv").write_text("image,name,x0,y0,x1,y1\ndesk.jpg,notebook,105,45,290,272\n")
    photograph("green box", tmp_path / "things" / "box", views=17)


@pytest.mark.parametrize("code", released("python", ".jpg", ".mov"), ids=["readme", "files", "recognition"])
def test_released_python_runs_on_the_readers_files(code, readers_files):
    exec(code, {"__name__": "example"})


def test_released_commands_teach_find_and_keep_a_memory(readers_files):
    for line in "".join(released("sh", "cogarch teach", "cogarch find", "cogarch memory")).splitlines():
        if line == "cogarch memory undo":  # the erasure before it has left nothing to undo
            assert main(["memory", "rename", "box", "carton"]) == 0
        assert main(shlex.split(line)[1:]) == 0, line


def test_the_released_scenario_with_every_field_runs(tmp_path):
    (tmp_path / "example.yaml").write_text(*released("yaml", "my_actors.py"))
    (readme,) = released("python run", "class Doubler")
    factor = "    def __init__(self, factor: int = 2):\n        self.factor = factor\n\n    @on"
    (tmp_path / "my_actors.py").write_text(readme.replace("    @on", factor).replace("2 *", "self.factor *"))
    with cogarch.start(tmp_path / "example.yaml", host="stepped") as run:
        doubled = run.board.watch("doubled")
        run.board.put("input", 5)
        assert doubled.next(timeout=5).value == 15


def test_the_released_includes_run_as_two_copies(tmp_path):
    (tmp_path / "example.yaml").write_text(*released("yaml check", "under: left"))
    results = cogarch.run(tmp_path / "example.yaml", host="stepped")
    assert len(results["left/tower"]) == len(results["tower"]) > 0


def test_the_released_settings_are_still_taken():
    settings = {"camera.rate": 15, "speech.pause": 0.3, "attention.interval": 0.5, "attention.count": 10}
    settings |= {"pointing.cone": 20, "tracking.candidates": 6, "recognition.rest": 0.4, "menu.dwell": 0.8}
    settings |= {"complete_learner.pause": 2, "supervisor.enabled": False, "supervisor.sure": 0.6}
    settings |= {"display.port": 8000, "display.open": False, "display.side": 1280, "display.quality": 80}
    parts = Recipe("office_assistant", changes=settings).graph().parts
    taken = {f"{name}.{key}": value for name, part in parts.items() for key, value in part.settings().items()}
    assert settings.items() <= taken.items()


@pytest.mark.parametrize("excerpt", blocks("python", [ROOT / "docs" / "actors.md"])[:-1])
def test_the_guide_quotes_the_tutor(excerpt):
    assert set(excerpt.splitlines()) <= set((ROOT / "scenarios" / "tutor.py").read_text().splitlines())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
