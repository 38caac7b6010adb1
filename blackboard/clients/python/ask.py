"""Says a sentence, then prints what is in view: python ask.py connection.json "where is the mug?" """

import json
import sys
import uuid
from itertools import count
from pathlib import Path

import msgpack
import zmq

run = json.loads(Path(sys.argv[1]).read_text())
socket, numbers = zmq.Context().socket(zmq.DEALER), count(1)
socket.linger = 0
if run["server_key"]:  # from another machine
    socket.curve_serverkey = run["server_key"].encode()
    socket.curve_publickey, socket.curve_secretkey = zmq.curve_keypair()
socket.connect(run["address"])


def call(op, **fields):
    request = {"op": op, "token": run["token"], "request": next(numbers), "id": uuid.uuid4().hex, **fields}
    for _ in range(12):  # the id makes it safe to send again
        socket.send(msgpack.packb(request))
        while socket.poll(3000):
            reply = msgpack.unpackb(socket.recv())
            if reply["request"] == request["request"]:
                return sys.exit(reply["message"]) if "error" in reply else reply
    sys.exit("the run does not answer")


print(call("ask", key="utterance", value={"text": sys.argv[2]}, timeout=30)["entries"][0]["value"]["text"])
watch, cursor = call("watch", key="objects", initial=True)["watch"], 0
while True:
    reply = call("next", watch=watch, cursor=cursor, timeout=2)
    cursor = reply["cursor"]
    for seen in (entry["value"] for entry in reply["entries"]):
        print(seen["frame"], {it["name"]: it["box"] for it in seen["objects"] if it["name"]}, flush=True)
