"""Network namespaces to run commands in, and traces of the addresses that they use."""

import json
import os
import re
import secrets
import signal
import subprocess
import threading
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from tempfile import TemporaryDirectory

import psutil
import pytest

from tests.launching import COGARCH

LOOPBACK = {"127.0.0.1", "::1"}
HEAD, SECOND = "10.203.0.1", "10.203.0.2"  # inside the namespaces alone, which have no other route
IN_CLUSTER = {HEAD, SECOND, *LOOPBACK, "0.0.0.0", "::"}  # a node listens on all its interfaces
ONLY_LOOPBACK = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def need_namespaces(*tools):
    probe = f"ip link set lo up && {' && '.join(f'command -v {tool}' for tool in ('sh', *tools))}"
    try:
        subprocess.run(["unshare", "--net", "--mount", "sh", "-c", probe], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip(f"needs the right to make network namespaces, and {', '.join(('ip', *tools))}")


def traced(file):
    """The prefix of a command whose network calls, and those of all its children, are written to a file."""
    calls = "--trace=connect,sendto,sendmsg,sendmmsg,bind"
    return ["strace", "--follow-forks", "--seccomp-bpf", "-qq", "--string-limit=0", calls, "-o", str(file)]


def addresses(*traces):
    """Those that were contacted or listened on, and "DNS" if a name server was asked."""
    text = "".join(trace.read_text() for trace in traces)
    found = re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"(?:::ffff:)?([^"]*)"', text)
    return {*found, *(["DNS"] if "htons(53)" in text else [])}


def ip(*words):
    subprocess.run(["ip", *words], check=True)


@dataclass
class Cluster:
    on_head: list[str]  # the prefix of a command that runs there
    on_second: list[str]
    second_namespace: str

    def second_node(self):
        """The node runs for the length of a block."""
        resources = "--resource", "learning=3", "--resource", "webcam=1"
        return node(self.on_second, SECOND, "--join", f"{HEAD}:6379", *resources)

    def cut_off_second_node(self):
        ip("-n", self.second_namespace, "link", "set", "cable", "down")

    def bytes_from_second_node(self):
        command = ["ip", "-n", self.second_namespace, "-json", "-stats", "link", "show", "cable"]
        return json.loads(subprocess.check_output(command))[0]["stats64"]["tx"]["bytes"]


@contextmanager
def two_nodes(private_folder, traces=None):
    """Two Ray nodes, which share neither /dev/shm, models nor `private_folder`. The second has `learning`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
        with head_node(private_folder, traces) as cluster, cluster.second_node():
            yield cluster


@contextmanager
def head_node(private_folder, traces=None):
    """The first of `two_nodes`, with a cable to where the second may join. It needs a token."""
    need_namespaces("strace")
    a, b = (f"cogarch-{os.getpid()}-{side}" for side in "ab")
    with ExitStack() as cleanup:
        scratch = cleanup.enter_context(TemporaryDirectory(dir="/tmp"))
        cleanup.enter_context(pytest.MonkeyPatch.context()).setenv("RAY_TMPDIR", scratch)
        for name in (a, b):
            ip("netns", "add", name)
            cleanup.callback(ip, "netns", "delete", name)
        ip("link", "add", "cable", "netns", a, "type", "veth", "peer", "cable", "netns", b)
        for name, address in ((a, HEAD), (b, SECOND)):
            ip("-n", name, "address", "add", f"{address}/24", "dev", "cable")
            for link in ("lo", "cable"):
                ip("-n", name, "link", "set", link, "up")
        mounts = "".join(f"mount -t tmpfs tmpfs {each} && " for each in ("/dev/shm", scratch, private_folder))
        elsewhere = f'{mounts} cd {private_folder} && COGARCH_MODELS={private_folder}/models exec "$@"'
        head, second = ["ip", "netns", "exec", a], ["ip", "netns", "exec", b, "sh", "-c", elsewhere, "sh"]
        tracers = [traced(traces / name) if traces else [] for name in ("head", "second")]
        cleanup.enter_context(node([*tracers[0], *head], HEAD))
        yield Cluster(head, [*tracers[1], *second], b)


@contextmanager
def node(prefix, *words):
    """Runs `cogarch node` for the length of a block."""
    process = subprocess.Popen(
        [*prefix, COGARCH, "node", *words], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
        start_new_session=True, env=os.environ | {"PYTHONUNBUFFERED": "1"},
    )  # fmt: skip
    try:
        said = ""
        while "runtime started" not in said:
            line = process.stdout.readline()
            assert line, said
            said += line
        threading.Thread(target=process.stdout.read, daemon=True).start()
        yield process
    finally:
        family = []
        if process.poll() is None:
            family = psutil.Process(process.pid).children(recursive=True)
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        for member in family:  # workers have process groups of their own
            with suppress(psutil.NoSuchProcess):
                member.kill()
