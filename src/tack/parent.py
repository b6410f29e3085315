"""The warm parent's loop, and the child that runs one tack command.

Stdin is a socket to the server. A request for a child is one byte with three file
descriptors: a channel, a stdout and a stderr. The channel carries, in this order:

1. from the child, its process id, negated so that it is never taken for a wait status;
2. to the child, a line of JSON with its directory and arguments, and then tack's stdin;
3. the wait status, from the child if it can tell, and otherwise from the parent.

The parent also sends a wait status whenever the child is stopped by a signal.
"""

import atexit
import json
import os
import select
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn


def report(channel: int, number: int) -> None:
    with suppress(OSError):
        os.write(channel, number.to_bytes(4, signed=True))


def report_statuses(channels: dict[int, int]) -> None:
    """Tells the server of each child that has ended or is stopped."""
    while channels:
        child, status = os.waitpid(-1, os.WNOHANG | os.WUNTRACED)
        if not child:
            return
        if child in channels:
            report(channels[child], status)
            if not os.WIFSTOPPED(status):
                os.close(channels.pop(child))


def serve(server: socket.socket) -> list[int]:
    """Forks on each request. Returns only in a child, with that child's descriptors."""
    channels: dict[int, int] = {}
    exits, wakeup = os.pipe()
    os.set_blocking(wakeup, False)
    signal.set_wakeup_fd(wakeup)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    while True:
        ready = select.select([server.fileno(), exits], [], [])[0]
        if exits in ready:
            os.read(exits, 4096)
        report_statuses(channels)
        if server.fileno() not in ready:
            continue
        request, streams, _, _ = socket.recv_fds(server, 1, 3)
        if not request:
            break
        if not (child := os.fork()):
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            for inherited in (server.detach(), exits, wakeup, *channels.values()):
                os.close(inherited)
            return streams
        channels[child] = streams[0]
        os.close(streams[1])
        os.close(streams[2])
    # The server has closed the socket, or was killed.
    for child in channels:
        with suppress(OSError):
            os.killpg(child, signal.SIGKILL)
        os.waitpid(child, 0)
    os._exit(0)


def run(
    main: Callable[[], Any], warm_up: Callable[[], None], fds: list[int]
) -> NoReturn:
    # This is the child's whole life: take the streams, wait for a command, and run it.
    channel = fds[0]
    os.setsid()
    for standard, stream in enumerate(fds):
        os.dup2(stream, standard)
    os.set_inheritable(channel, False)
    os.close(fds[1])
    os.close(fds[2])
    report(channel, -os.getpid())
    # A child whose command does not come at once is the spare, and has time to prepare.
    if not select.select([0], [], [], 0.01)[0]:
        warm_up()
    if not (line := sys.stdin.buffer.readline()).endswith(b"\n"):
        os._exit(0)
    directory, sys.argv[1:] = json.loads(line)
    os.chdir(directory)
    code = main()
    # Python's shutdown takes longer than the command, so it is skipped if nothing needs it.
    if code not in range(256) or threading.active_count() > 1 or atexit._ncallbacks():
        sys.exit(code)
    sys.stdout.flush()
    sys.stderr.flush()
    os.closerange(1, 3)
    # A wait status has the exit code in its second byte.
    report(channel, code << 8)
    os._exit(code)
