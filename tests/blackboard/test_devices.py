import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import msgpack
import pytest
import zmq
from msgspec.msgpack import Ext
from msgspec.structs import replace

from cogarch_blackboard import BlackboardError, NewRun, TooFarBehind, connect, protocol, work
from cogarch_blackboard import devices as module
from cogarch_blackboard.codec import SHARED_ARRAY
from cogarch_blackboard.devices import Devices
from cogarch_blackboard.errors import Unauthorised
from cogarch_blackboard.ring import GENERATION
from cogarch_blackboard.server import PAIRED_PORT, Server


@pytest.fixture(autouse=True)
def devices(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    return Devices()


@pytest.fixture
def server(devices):
    with Server() as running:
        running.gate.open_to_devices = lambda: ["*"]
        yield running


@pytest.fixture
def owner(server):
    with connect(server.connection) as board:
        yield board


def paired(devices, connection, name="headset"):
    return connect(replace(connection, token=devices.pair(devices.invite(), name), run=""))


def test_a_code_pairs_one_device_however_it_is_typed_and_no_secret_is_stored(devices):
    code = devices.invite()

    def attempt(_):
        try:
            return devices.pair(f" {code.lower().replace('-', ' ')} ", "Quest\n3")
        except Unauthorised:
            return None

    with ThreadPoolExecutor(8) as pool:
        (secret,) = filter(None, pool.map(attempt, range(8)))
    assert [device.name for device in devices.all()] == ["Quest 3"]
    assert devices.find(secret) == devices.all()[0]
    for file in devices.folder.iterdir():
        assert secret.removeprefix("device.") not in file.name + file.read_text()
        assert file.stat().st_mode & 0o077 == 0


def test_an_old_code_and_a_bad_name_pair_nothing(devices, monkeypatch):
    code = devices.invite("chosen by the owner")
    for name in ("", "\x1b[2J", "x" * 65):
        with pytest.raises(BlackboardError, match="printable"):
            devices.pair(code, name)
    assert devices.find(devices.pair(code, "its own")).name == "chosen by the owner"
    monkeypatch.setattr(module, "CODE_LIFETIME", -1)
    with pytest.raises(Unauthorised, match="too old"):
        devices.pair(devices.invite(), "late")


def test_a_name_that_two_devices_have_revokes_neither(devices):
    first, second = (devices.pair(devices.invite(), "Phone") for _ in range(2))
    with pytest.raises(BlackboardError, match=f"2 devices.*{devices.find(first).id}"):
        devices.revoke("phone")
    with pytest.raises(BlackboardError, match="no paired device"):
        devices.revoke("*")
    devices.revoke(devices.find(first).id)
    assert (devices.knows(first), devices.knows(second)) == (False, True)
    next(devices.folder.glob("*.device")).write_text("damaged")
    devices.revoke("unknown")
    assert not devices.knows(second)


def test_a_request_marks_its_device_as_seen(devices, server):
    with paired(devices, server.connection) as device:
        os.utime(next(devices.folder.glob("*.device")), (0, 0))
        device.get("anything")
    assert devices.all()[0].seen > time.time() - 3600


def test_a_device_cannot_read_the_token_by_any_key_or_pattern(devices, server, owner):
    token = server.connection.token
    with paired(devices, server.connection) as device:
        watch = device.watch("*")
        owner.put("display", {"link": f"http://127.0.0.1/#token={token}"})
        owner.put("log", {"text": "a QR code"}, id="logged")
        owner.put("copy", [f"token={token}", token.encode(), {token: 1}])
        stars = "*" * len(token)
        for entries in (device.all("*"), device.history("*"), [watch.next(10)]):
            assert [(e.key, e.value) for e in entries] == [
                ("copy", [f"token={stars}", stars.encode(), {stars: 1}])
            ]
        assert device.all("display") == device.history("l*") == []
        assert not device.watch("d*", initial=True).wait(0.01)
    assert token in owner.get("display").value["link"]


def test_a_device_writes_only_what_is_for_clients_and_cannot_touch_other_watches(devices, server, owner):
    name = owner.call(protocol.Watch("note")).watch
    with paired(devices, server.connection) as device:
        for key in ("reload", "display", "log", "graph", "memory_folder"):
            for write in (device.put, device.ask, lambda key, _: device.delete(key)):
                with pytest.raises(BlackboardError, match="takes the run's token"):
                    write(key, {})
        with pytest.raises(BlackboardError, match="own actors"):
            device.call(work.Fetch("display.0.0", ""))
        server.gate.open_to_devices = lambda: ["note"]
        with pytest.raises(BlackboardError, match=r"model: list it under .*external"):
            device.put("model", {})
        with pytest.raises(TooFarBehind):
            device.call(protocol.Next(name))
        device.call(protocol.Unwatch(name))
        device.put("note", 1)
    assert len(owner.call(protocol.Next(name)).entries) == 1


def test_a_device_cannot_have_a_file_read_as_a_shared_array(devices, server, owner, tmp_path):
    layout = msgpack.packb((str(tmp_path / "private"), "|u1", [8]))
    array = Ext(SHARED_ARRAY, bytes(GENERATION) + layout)
    with paired(devices, server.connection) as device, pytest.raises(BlackboardError, match="extension 2"):
        device.put("client/frame", {"pose": [array]})
    assert owner.all("client/*") == []


def test_a_revoked_device_gets_nothing_not_even_what_it_was_waiting_for(devices, server, owner):
    secret = devices.pair(devices.invite(), "lost")
    with closing(server.connection.socket(zmq.Context.instance())) as socket:

        def send(**request):
            socket.send(msgpack.packb({"token": secret, **request}))

        send(op="watch", key="note", id="mine")
        assert msgpack.unpackb(socket.recv())["watch"] == "mine"
        send(op="next", watch="mine")
        send(op="ping")
        socket.recv()
        with paired(devices, server.connection, "kept") as other:
            devices.revoke("lost")
            other.put("note", "private")
        send(op="put", key="note", value="forged")
        for reply in (socket.recv(), socket.recv()):
            assert msgpack.unpackb(reply)["error"] == "unauthorised"
            assert b"private" not in reply
    assert owner.get("note").value == "private"


def test_a_device_finds_the_next_run_by_itself(devices):
    with Server(host="127.0.0.71", for_devices=True) as first:
        device = paired(devices, first.remote)
        watch = device.watch("note", initial=True)
        with Server(host="127.0.0.71", for_devices=True) as beside:
            assert beside.remote.address != first.remote.address == f"tcp://127.0.0.71:{PAIRED_PORT}"
    with Server(host="127.0.0.71", for_devices=True) as second, device, connect(second.connection) as owner:
        owner.put("note", "again")
        with pytest.raises(NewRun):
            watch.next(10)
        assert (watch.next(10).value, device.run) == ("again", second.connection.run)
        assert not watch.wait(0.01)


def test_optional_fields_of_a_request_may_be_nil(server, owner):
    nils = dict.fromkeys(("version", "source", "latest", "timeout", "ttl"))
    with closing(server.connection.socket(zmq.Context.instance())) as socket:

        def call(**request):
            socket.send(msgpack.packb({"token": server.connection.token, "request": None, **nils, **request}))
            return msgpack.unpackb(socket.recv())

        assert call(op="put", key="note", value={"kept": None})["entries"][0]["source"] == "client"
        assert call(op="watch", key="note")["cursor"] == 0
        assert "key" in call(op="get", key=None)["message"]
    assert owner.get("note").value == {"kept": None}
