"""One actor on Ray: its sockets, and the loop that feeds its dispatcher."""

import os
import secrets
import socket as sockets
import threading
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from contextvars import copy_context
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import zmq
from msgspec import msgpack
from numpy.typing import NDArray

from cogarch.framework.runtime import transfer
from cogarch.framework.runtime.dispatch import Dispatcher
from cogarch.framework.runtime.output import forwarded_output
from cogarch.framework.runtime.watchdog import Watchdog
from cogarch_blackboard import Connection, Entry, connect, work
from cogarch_blackboard.clock import clock
from cogarch_blackboard.codec import encode
from cogarch_blackboard.inbox import Inbox
from cogarch_blackboard.local_line import ActorEnd
from cogarch_blackboard.poller import Poller, Source
from cogarch_blackboard.protocol import Message, Ping, Reply
from cogarch_blackboard.server import HOME
from cogarch_blackboard.shared_memory import Folder, sweep
from cogarch_blackboard.streams import Sender

BACKGROUND_NICENESS = 15

_decode = msgpack.Decoder(work.Order | Reply).decode
# The actors of one process start in turn, since some libraries cannot be imported by two threads at once.
_starting = threading.Lock()


class RemoteEnd:
    """The line to the server from another node, with the methods of `ActorEnd`."""

    def __init__(self, server: Connection, context: zmq.Context[Any]) -> None:
        self.source: zmq.Socket[bytes] = server.socket(context)

    def send(self, message: bytes) -> None:
        self.source.send(message)

    def receive(self) -> list[bytes]:
        messages = [self.source.recv()]
        while self.source.poll(0):  # all that wait, so that `latest` can skip
            messages.append(self.source.recv())
        return messages

    def close(self) -> None:
        self.source.close()


class SocketLink:
    """Connects one actor to the server, and to the streams of the others."""

    now = staticmethod(clock.now)

    def __init__(self, server: Connection, spec: transfer.ActorSpec, node: str, cleanup: ExitStack) -> None:
        self.access, self._token = spec.access, server.token
        context: zmq.Context[Any] = zmq.Context()
        folder = Folder()
        cleanup.callback(folder.remove)
        cleanup.callback(context.destroy, linger=1000)
        self._server = ActorEnd(spec.local_line) if node == HOME else RemoteEnd(server, context)
        cleanup.callback(self._server.close)
        self.inbox = cleanup.enter_context(closing(Inbox(context, folder)))
        self.sender = cleanup.enter_context(closing(Sender(context, folder, node)))
        self.stream: Callable[[Entry[Any]], None] = self.sender.send
        self._wake_writer, self._wake_reader = map(cleanup.enter_context, sockets.socketpair())
        self._received: deque[work.Order | Reply] = deque()  # from the server, and not yet passed on
        self._calls = count(2**40)  # apart from the numbers of questions

    def send(self, message: Message) -> None:
        message.token = self._token
        self._server.send(encode(message))

    def call(self, request: Message) -> Reply:
        request.request = next(self._calls)
        self.send(request)
        reply = None
        while reply is None:
            for message in map(_decode, self._server.receive()):
                if isinstance(message, Reply) and message.request == request.request:
                    reply = message
                else:
                    self._received.append(message)
        return reply

    def lend(self, key: str, shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
        return self.sender.lend(key, shape, dtype)

    def watched(self, key: str) -> bool:
        return self.sender.watched(key)

    def in_thread(self, function: Callable[[], None]) -> None:
        threading.Thread(target=copy_context().run, args=(function,), daemon=True).start()

    def wake(self) -> None:
        with suppress(OSError):  # a thread may finish after its actor has stopped
            self._wake_writer.send(b"!")

    def loop(self, dispatcher: Dispatcher) -> None:
        sender, received, poller = self.sender, self._received, Poller()
        poller.add(self._server.source, lambda: received.extend(map(_decode, self._server.receive())))
        poller.add(self._wake_reader.fileno(), partial(self._wake_reader.recv, 4096))
        for source in self.inbox.sources:  # last, since their handlers may read the server's line empty
            poller.add(source, partial(self._read_streams, source, dispatcher))
        while not dispatcher.stopped:
            idle = not dispatcher.step() and not received
            now = clock.now()
            if sender.next_flush() <= now:
                sender.flush(now)
            poller.poll(min(dispatcher.next_alarm(), sender.next_flush(), now + 1) - now if idle else 0)
            while received:
                message = received.popleft()
                if (
                    type(message) is work.Work
                    and len(message.entries) == 1
                    and not (received or message.again)
                ):
                    dispatcher.handle(message.entries[0])
                elif isinstance(message, work.Routes):
                    sender.route(message)
                else:
                    dispatcher.receive(message)
        sender.flush(clock.now())

    def _read_streams(self, source: Source, dispatcher: Dispatcher) -> None:
        jobs = dispatcher.jobs
        for entries in self.inbox.take(source, jobs.needs_all):
            for entry in entries[:-1]:
                jobs.add(entry)
            dispatcher.handle(entries[-1])
        jobs.dropped, self.inbox.skipped = jobs.dropped + self.inbox.skipped, 0


def serve(server: Connection, member: str, node: str, pickled_class: bytes | None) -> None:
    """Run one replica of an actor, until told to stop."""
    sweep()
    with ExitStack() as cleanup:
        board = cleanup.enter_context(connect(server, name=member.split(".")[0]))
        cleanup.enter_context(forwarded_output(board))
        watchdog = cleanup.enter_context(Watchdog(server, member))
        asked, spec = clock.now(), transfer.fetch_spec(board, member)
        if node == HOME:  # the system's clock may have been set back since the run began
            clock.origin = max(clock.origin, spec.clock_origin)
        else:  # a camera's times are compared with those of words on other nodes
            clock.agree(spec.time, asked)
        with _starting:
            part = transfer.unpack_part(spec, pickled_class, board, member, cleanup, node == HOME)
            if part.kind.traits.background:
                os.nice(BACKGROUND_NICENESS)
            link = SocketLink(server, spec, node, cleanup)
            dispatcher = Dispatcher(part, spec.replica, member, link, secrets.token_hex(4))
            dispatcher.setup()
        cleanup.callback(link.call, Ping())  # the server has then seen all that we sent
        cleanup.callback(dispatcher.teardown)
        watchdog.guard(dispatcher, part.plan.patience)
        link.send(work.Ready(member, node, link.inbox.address, dispatcher.context.finite))
        link.loop(dispatcher)
