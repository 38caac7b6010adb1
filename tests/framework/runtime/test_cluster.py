"""Runs on two Ray nodes in network namespaces."""

import json
import re
import secrets
import signal
import subprocess
import sys
from types import SimpleNamespace

import cv2
import psutil
import pytest

from benchmarks import tour
from cogarch import CogarchError, start
from cogarch.cli import main
from cogarch.vision.simulated_desk import render
from tests.launching import cogarch, launched, printed, survivors
from tests.network import (
    HEAD,
    IN_CLUSTER,
    ONLY_LOOPBACK,
    SECOND,
    addresses,
    head_node,
    need_namespaces,
    node,
    traced,
    two_nodes,
)

THERE = {"resources": {"learning": 1}}
LEARNERS_THERE = {"fast_learner": THERE, "complete_learner": THERE}

REMOTE = """
from pathlib import Path
from beside import WORD
from cogarch import Actor, on
from cogarch.messages import Frame

class Remote(Actor):
    def __init__(self, note: Path):
        self.note, self.said = note, False

    @on("frame")
    def look(self, frame: Frame):
        if not self.said:
            print(WORD, self.note.read_text(), frame.size, frame.image.sum())
        self.said = True
"""

CLIENT = """
import json, sys
from cogarch.vision.simulated_desk import position
from cogarch_blackboard import connect

with connect(sys.argv[1]) as board:
    for name in map(str.strip, sys.stdin):
        with board.watch("found") as found:
            board.put("select", {"box": position(name, 0)})
            answer = board.ask("utterance", {"text": f"this is the {name}"}, timeout=60).value
            assert answer["status"] == "learned", answer
            (known,) = (each for each in board.get("catalogue").value["objects"] if each["name"] == name)
            while known["id"] not in [each["object"] for each in found.next(120).value["detections"]]:
                pass
        nodes = {actor: replicas[0]["node"] for actor, replicas in board.get("actors").value.items()}
        print(json.dumps(nodes), flush=True)
"""

LIGHT = """
import numpy as np, ray
from cogarch import Actor, Entry, Output, on
from cogarch.messages import Frame

def noise(number):
    return np.random.default_rng(number).integers(0, 256, (120, 160, 3), np.uint8)

class Learner(Actor):
    measured = Output(Frame, stream=True)
    starts = 0

    def start(self):
        self.starts += 1
        print("start", self.starts, "on", ray.util.get_node_ip_address())

    @on("frame")
    def measure(self, frame: Frame):
        if frame.frame % 10 == 0:
            self.measured.put(Frame(frame.camera, frame.frame, frame.captured, noise(frame.frame)))

    def snapshot(self):
        return self.starts

    def restore(self, state: int):
        self.starts = state

class Viewer(Actor):
    numbers = {}

    @on("frame", "measured")
    def look(self, frame: Entry[Frame], measured: Frame):
        assert (measured.image == noise(measured.frame)).all() and frame.value.size == (640, 480)
        process = frame.id.rpartition("-")[0]
        if process not in self.numbers:
            print("sees camera", len(self.numbers) + 1)
        numbers = self.numbers.setdefault(process, [])
        numbers.append(frame.value.frame)
        if len(numbers) == 4:
            print("frames since then:", numbers[-1] - numbers[0])
"""


def write_scenario(folder, actors):
    (folder / "two.yaml").write_text(json.dumps({"include": ["office_assistant"], "actors": actors}))
    return folder / "two.yaml"


def test_learners_on_a_second_node_learn_and_come_home_when_it_is_cut_off(tmp_path, tmp_path_factory):
    remote = {"use": "remote.py:Remote", "with": {"note": "note.txt"}, **THERE}
    scenario = write_scenario(tmp_path, LEARNERS_THERE | {"remote": remote})
    (tmp_path / "remote.py").write_text(REMOTE)
    (tmp_path / "beside.py").write_text("WORD = 'code'")
    (tmp_path / "note.txt").write_text("file")
    cv2.imwrite(str(tmp_path / "desk.png"), render(0))
    flags = "--camera", tmp_path / "desk.png", "--microphone=none", "--memory", tmp_path / "memory"
    flags += ("--send-pictures=lossless",)
    traces = tmp_path_factory.mktemp("traces")
    with (
        two_nodes(tmp_path, traces) as cluster,
        launched(scenario, *flags, f"--ray={HEAD}:6379", folder=tmp_path, prefix=cluster.on_head) as run,
    ):
        run.expect(f"remote: code file (640, 480) {render(0).sum()}\n")
        command = [*cluster.on_head, sys.executable, "-c", CLIENT, run.connection]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as client:

            def nodes_once_learned(name):
                print(name, file=client.stdin, flush=True)
                nodes = json.loads(client.stdout.readline())
                return nodes["fast_learner"], nodes["memory"]

            assert nodes_once_learned("mug") == (SECOND, HEAD)
            cluster.cut_off_second_node()
            assert nodes_once_learned("calculator") == (HEAD, HEAD)
    assert {HEAD, SECOND} <= addresses(*traces.iterdir()) <= IN_CLUSTER


def test_a_job_waits_for_its_node_has_the_camera_there_and_returns_to_it(tmp_path_factory, monkeypatch):
    folder, home, traces = (tmp_path_factory.mktemp(name) for name in ("scenario", "home", "traces"))
    (home / ".ray").mkdir()
    (home / ".ray" / "auth_token").write_text(secrets.token_hex(32) + "\n")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("XDG_DATA_HOME", str(home))
    monkeypatch.delenv("RAY_AUTH_TOKEN", raising=False)
    actors = {
        "camera": {"use": "camera", "with": {"source": "simulated"}, "resources": {"webcam": 1}},
        "learner": {"use": "light.py:Learner", **THERE},
        "viewer": {"use": "light.py:Viewer", "process": "one"},
        "display": {"use": "display", "with": {"open": False}, "process": "one"},
    }
    (folder / "light.py").write_text(LIGHT)
    (folder / "s.yaml").write_text(json.dumps({"external": ["*"], "actors": actors}))
    as_a_job = ["env", f"RAY_ADDRESS={HEAD}:6379", 'RAY_JOB_CONFIG_JSON_ENV_VAR={"runtime_env": {}}']
    words = folder / "s.yaml", "--listen=0.0.0.0", f"--advertise={HEAD}"
    with head_node(folder, traces) as cluster:
        prefix = [*cluster.on_head, *as_a_job, *traced(traces / "launcher")]
        with launched(*words, folder=folder, prefix=prefix, until="learner waits for a node") as run:
            with cluster.second_node():
                run.expect(f"learner: start 1 on {SECOND}")
                run.expect("sees camera 1")
                before = cluster.bytes_from_second_node()
                run.expect("frames since then")
                frames = int(re.search(r"since then: (\d+)", "".join(run.lines))[1])
                assert (
                    cluster.bytes_from_second_node() - before
                ) / frames < 640 * 480  # a third of the raw size
            run.expect(f"learner: start 2 on {HEAD}")
            with cluster.second_node():
                run.expect(f"learner: start 3 on {SECOND}")
                run.expect("sees camera 2")
    said = "".join(run.lines)
    assert said.count("camera waits for a node with {'webcam': 1.0}") >= 2, said
    assert f"https://{HEAD}:7421/" in said
    assert "failed" not in said
    assert {HEAD, SECOND} <= addresses(*traces.iterdir()) <= IN_CLUSTER


def test_a_node_takes_its_token_from_a_named_file_and_ends_quietly_on_ctrl_c(tmp_path, monkeypatch):
    need_namespaces()
    (tmp_path / "token").write_text(secrets.token_hex(32))
    monkeypatch.delenv("RAY_AUTH_TOKEN", raising=False)
    monkeypatch.setenv("RAY_AUTH_TOKEN_PATH", str(tmp_path / "token"))
    with node(ONLY_LOOPBACK, "127.0.0.1") as process:
        there = "nsenter", f"--net=/proc/{process.pid}/ns/net"
        words = "run", "tutor", "--ray=127.0.0.1:6379", "--seconds=1", "--print=graph"
        assert printed(cogarch(*words, prefix=there))
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        assert not survivors(family, 30)


@pytest.mark.parametrize(
    ("words", "variables", "advice"),
    [
        (["run", "tutor", "--ray=ray://127.0.0.1:10001"], {}, "ray job submit -- cogarch run"),
        (["run", "tutor", "--ray=auto"], {"RAY_ADDRESS": "http://127.0.0.1:8265"}, "through http://"),
        (["node", "127.0.0.1"], {}, "RAY_AUTH_TOKEN or in ~/.ray/auth_token"),
        (
            ["node", "127.0.0.1"],
            {"RAY_AUTH_TOKEN_PATH": "missing"},
            "names missing, which is empty or cannot",
        ),
        (["run", "tutor", "--advertise=lab"], {}, "such as --listen 0.0.0.0"),
        (["run", "tutor", "--listen=127.0.0.1", "--advertise=https://lab:80"], {}, "with no scheme or port"),
    ],
)
def test_what_cannot_work_is_refused_with_what_to_do(words, variables, advice, tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("RAY_AUTH_TOKEN", raising=False)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    for name, value in {"HOME": str(tmp_path), **variables}.items():
        monkeypatch.setenv(name, value)
    assert main(words) == 1
    assert advice in capsys.readouterr().err


def test_a_run_is_refused_while_python_is_connected_through_a_ray_client(monkeypatch):
    client = SimpleNamespace(ray=SimpleNamespace(is_connected=lambda: True))
    monkeypatch.setitem(sys.modules, "ray.util.client", client)
    with pytest.raises(CogarchError, match=r"ray:// connection.*ray job submit"):
        start("tutor")


@pytest.mark.alone
def test_the_tour_gives_its_answers_with_the_camera_and_the_learners_on_a_second_node(tmp_path, data):
    arguments = tour.arguments(data / "tour", tmp_path / "memory")
    flags = [f"--{name}={value}" for name, value in arguments.items()] + [f"--ray={HEAD}:6379"]
    with two_nodes(tmp_path) as cluster:
        scenario = write_scenario(tmp_path, LEARNERS_THERE | {"camera": {"resources": {"webcam": 1}}})
        result = cogarch("run", scenario, *flags, "--print=answer", prefix=cluster.on_head)
    answers = [entry["value"] | {"picture": None} for entry in printed(result)]
    assert tour.verdicts(data / "tour", answers) == [True] * 8, json.dumps(answers)  # text is not cut short
