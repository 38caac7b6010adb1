"""The command line around a run, with small actors."""

import json
import re
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from cogarch.framework.runtime.recording import recorded
from cogarch_blackboard.codec import unpack
from cogarch_blackboard.shared_memory import ROOT, sweep
from tests.launching import COGARCH, cogarch, launched, printed, survivors

ACTORS = """
import os
import numpy as np
from cogarch import Actor, Output, every, on

class Camera(Actor):
    frame = Output(np.ndarray, stream=True)

    @every(0.05)
    def shoot(self):
        self.frame.put(np.zeros((480, 640, 3), np.uint8))

class Echo(Actor):
    def __init__(self, suffix: str = "."):
        self.suffix = suffix

    @on("utterance")
    def reply(self, utterance: dict) -> dict:
        return {"text": utterance["text"] + self.suffix}

class Native(Actor):
    @on("utterance")
    def complain(self, utterance: dict):
        os.write(2, utterance["text"].encode() + b"\\n")
"""


@pytest.fixture
def scenario(tmp_path):
    (tmp_path / "actors.py").write_text(ACTORS)
    actors = {"camera": {"use": "actors.py:Camera"}, "echo": {"use": "actors.py:Echo"}}
    (tmp_path / "s.yaml").write_text(json.dumps({"external": ["utterance"], "actors": actors}))
    return tmp_path / "s.yaml"


def folders_of(processes):
    files = (Path(file.path) for process in processes for file in process.open_files())
    return {file.parent for file in files if file.is_relative_to(ROOT) and "cogarch-" in str(file)}


def test_terminal_clients_change_a_run_and_ctrl_c_leaves_nothing(scenario, tmp_path):
    with launched(scenario, "--record", tmp_path / "r.mcap", folder=tmp_path) as run:
        to = ("--connection", run.connection)
        assert cogarch("say", "it is", "<b>", *to).stdout == "it is <b>.\n"
        assert cogarch("scale", "echo", "2", *to).stdout == "replaced echo\n"
        assert cogarch("reload", "--set", "echo.suffix=007", *to).returncode == 0
        refused = cogarch("scale", "echo", "0", *to)
        assert (refused.returncode, "the run goes on" in refused.stderr) == (1, True)
        assert cogarch("say", "agent ", *to).stdout == "agent 007\n"
        assert len(re.findall(r"^echo +running", cogarch("top", *to).stdout, re.MULTILINE)) == 2
        assert (
            printed(cogarch("echo", "graph", "--initial", "--count", 1, *to))[0]["value"]["echo"]["replicas"]
            == 2
        )
        family = run.family()
        folders = folders_of(family)
        assert folders
    assert run.process.returncode == 130
    assert "Traceback" not in "".join(run.lines)
    assert survivors(family, 5) == []
    assert not any(path.exists() for path in (*folders, run.connection))
    assert [unpack(entry.value)["text"] for entry in recorded(tmp_path / "r.mcap")] == ["it is <b>", "agent "]


def test_actors_do_not_outlive_a_killed_launcher_and_the_next_run_clears_up(scenario, tmp_path):
    with launched(scenario, folder=tmp_path) as run:
        run.board.watch("frame").next(30)
        family = run.family()
        folders = folders_of(family)
        run.process.send_signal(signal.SIGKILL)
        assert survivors(family, 5) == []
    sweep()  # which each run begins with
    assert folders
    assert not any(folder.exists() for folder in folders)


def test_workers_that_are_starting_do_not_outlive_a_killed_launcher(scenario):
    def starts_a_worker(process):
        with suppress(psutil.Error):
            return any(word.endswith("default_worker.py") for word in process.cmdline()[:3])

    with psutil.Popen([COGARCH, "run", scenario, "--seconds=0"]) as launcher:
        while not any(map(starts_a_worker, family := launcher.children(recursive=True))):
            with pytest.raises(psutil.TimeoutExpired):  # or the run has ended, and no worker was seen
                launcher.wait(0.01)
        launcher.kill()
    assert survivors(family, 5) == []


def test_two_stepped_replays_give_identical_output(tmp_path):
    recording = tmp_path / "lesson.mcap"
    live = printed(cogarch("run", "tutor", "--stepped", "--record", recording, "--print", "hint"))
    replays = [cogarch("replay", recording, "tutor", "--stepped", "--print", "hint") for _ in range(2)]
    assert replays[0].stdout == replays[1].stdout
    assert [entry["value"] for entry in printed(replays[0])] == [entry["value"] for entry in live] != []
    harder = printed(cogarch("replay", recording, "tutor", "--stepped", "--print", "hint", "--goal", "9"))
    assert harder[-1]["value"]["value"] == "Add 5 more."
    assert "File exists" in cogarch("run", "tutor", "--stepped", "--record", recording).stderr
    recording.write_text("not a recording")
    assert "is not a recording" in cogarch("replay", recording, "tutor", "--stepped").stderr


def test_new_writes_an_actor_that_runs_and_passes_its_test(tmp_path):
    advice = cogarch("new", "my-actor", cwd=tmp_path).stdout.splitlines()[-1]
    results = printed(
        cogarch("run", "my_actor.yaml", "--stepped", "--seconds=2", "--print=result", cwd=tmp_path)
    )
    assert [entry["value"] for entry in results] == [2, 4]
    _, *words = shlex.split(advice, comments=True)
    assert subprocess.run([sys.executable, *words], cwd=tmp_path, check=False).returncode == 0
    assert "exists already" in cogarch("new", "my_actor", cwd=tmp_path).stderr


def test_graph_draws_each_actor_and_key():
    drawing = cogarch("graph", "tutor", "--set", "left/measure.replicas=2").stdout
    assert '["left/measure ×2"]' in drawing
    assert '-- "left/tower" -->' in drawing


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run", "office_asistant"], "did you mean 'office_assistant'"),
        (["run", "tutor", "--print", "hints"], "did you mean 'hint'"),
        (["check", "tutor", "--goal", "high"], "--goal: progress.goal must be a whole number"),
        (["say", "hello"], "no scenario is running"),
        (["node", "127.0.0.1"], "put one secret in RAY_AUTH_TOKEN"),
    ],
)
def test_a_fault_is_one_message(words, message, monkeypatch, tmp_path):
    monkeypatch.delenv("RAY_AUTH_TOKEN", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))  # which holds no token of Ray's
    result = cogarch(*words)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert message in result.stderr


def test_a_run_ends_when_its_ray_dies(scenario, tmp_path):
    with launched(scenario, folder=tmp_path) as run:
        family = run.family()
        pid = next(iter(run.board.get("actors").value.values()))[0]["pid"]
        psutil.Process(pid).parent().kill()
        run.expect("cogarch: Ray has stopped on this machine")
        assert run.process.wait(30) == 1
        assert not survivors(family, 10)


def test_what_a_library_writes_to_standard_error_is_shown(scenario, tmp_path):
    with launched(scenario, f"--set=echo.use={tmp_path}/actors.py:Native", folder=tmp_path) as run:
        run.board.put("utterance", {"text": "written by C"})
        run.expect("written by C")
