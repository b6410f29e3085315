"""The warm parent: it imports tack once, and forks a child for each call.

Stdin is a socket to the server. One byte on it says that the import has worked. Each
request is then one byte with three descriptors: a channel, a stdout and a stderr. On
the channel the child sends its process id, reads a line of JSON with its directory and
arguments and then tack's stdin, and its wait status comes last.

When this program exits early, or closes a request because tack has changed, the
server starts another or spawns tack plainly.
"""

import atexit
import gc
import json
import os
import select
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

IDLE_SECONDS = 180
UNSAFE_BEFORE_A_FORK = ("sqlite3.connect", "_thread.start_")
# Parsed once, so that no child has to compile argparse's patterns for them.
USUAL = ("show -- T", "note --agent=a -- T x", "next --claim --agent=a", "list")


class TooEarly(BaseException):
    """tack wants something that belongs to one call."""


class Arguments(list[str]):
    pass


class ArgumentsToCome(Arguments):
    """sys.argv while only the program's name is known."""

    def refuse(self, *_: object) -> NoReturn:
        raise TooEarly

    __iter__ = __len__ = __contains__ = refuse

    def __getitem__(self, index: Any) -> Any:
        return super().__getitem__(0) if index == 0 else self.refuse()


def warm_up(script: str) -> tuple[Callable[[], object], list[str]]:
    """Gives tack's entry point, and the files whose change would outdate it."""
    here = Path.cwd()
    files = [script, *(str(d / ".tackboard.toml") for d in (here, *here.parents))]
    warming = True

    def watch(event: str, args: tuple[object, ...]) -> None:
        if warming and event.startswith(UNSAFE_BEFORE_A_FORK):
            raise TooEarly
        if warming and event == "open" and isinstance(args[0], str | Path):
            files.append(str(args[0]))

    sys.addaudithook(watch)
    sys.argv = arguments = ArgumentsToCome([script])
    import _strptime  # type: ignore[import-not-found]  # noqa: F401

    from tackboard import cli

    with suppress(Exception, TooEarly):
        build_parser_ahead(cli)
    warming = False
    arguments.__class__ = Arguments  # type: ignore[assignment]

    files += [getattr(each, "__file__", None) or "" for each in sys.modules.values()]
    stdlib = os.path.dirname(os.__file__)
    own = {f for f in files if "site-packages" in f or not f.startswith(stdlib)}
    return cli.main, [file for file in own if file and ".pyc" not in file]


def build_parser_ahead(cli: Any) -> None:
    """The builder is private, so it is replaced only for one call without arguments."""
    build = cli._build_parser
    spare, trial = [build()], build()
    # A second reference, so that no child spends its time freeing the parser.
    cli._parser_built_ahead = spare[0]
    cli._build_parser = lambda *a, **k: (
        spare.pop() if spare and not (a or k) else build(*a, **k)
    )
    for words in USUAL:
        trial.parse_known_args(["--json", "--db=x", *words.split()])


def stamp(file: str) -> tuple[int, int, int] | None:
    try:
        stat = os.stat(file)
    except OSError:
        return None
    return stat.st_ino, stat.st_size, stat.st_mtime_ns


def report(channel: int, number: int) -> None:
    with suppress(OSError):
        os.write(channel, number.to_bytes(4))


def serve(files: list[str]) -> list[int]:
    """Returns only in a child, with that child's streams."""
    installed = list(map(stamp, files))
    server = socket.socket(fileno=os.dup(0))
    channels: dict[int, int] = {}
    deaths, alarm = os.pipe()
    os.set_blocking(alarm, False)
    signal.set_wakeup_fd(alarm)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    gc.freeze()
    server.send(b"!")
    inputs = [server.fileno(), deaths]
    while ready := select.select(inputs, [], [], None if channels else IDLE_SECONDS)[0]:
        if deaths in ready:
            os.read(deaths, 4096)
        while channels and (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if (channel := channels.pop(ended[0], None)) is not None:
                report(channel, ended[1])
                os.close(channel)
        if server.fileno() not in ready:
            continue
        request, streams, _, _ = socket.recv_fds(server, 1, 3)
        if not request:
            for child in channels:
                with suppress(OSError):
                    os.killpg(child, signal.SIGKILL)
            break
        if list(map(stamp, files)) != installed:
            for stream in streams:
                os.close(stream)
            continue
        if not (child := os.fork()):
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            for inherited in (server.detach(), deaths, alarm, *channels.values()):
                os.close(inherited)
            return streams
        channels[child] = streams[0]
        os.close(streams[1])
        os.close(streams[2])
    os._exit(0)


def run(main: Callable[[], Any], streams: list[int]) -> NoReturn:
    channel = streams[0]
    os.setsid()
    for standard, stream in enumerate(streams):
        os.dup2(stream, standard)
    os.set_inheritable(channel, False)
    os.close(streams[1])
    os.close(streams[2])
    report(channel, os.getpid())
    if not (line := sys.stdin.buffer.readline()).endswith(b"\n"):
        os._exit(0)
    directory, sys.argv[1:] = json.loads(line)
    os.chdir(directory)
    code = main()
    # Finalising takes longer than the command did, so it is skipped if nothing needs it.
    if code not in range(256) or threading.active_count() > 1 or atexit._ncallbacks():
        sys.exit(code)
    sys.stdout.flush()
    sys.stderr.flush()
    os.closerange(1, 3)
    report(channel, code << 8)
    os._exit(code)


# A child is too short-lived to be worth collecting for, and the parent makes no cycles.
gc.disable()
entry_point, sources = warm_up(sys.argv[1])
run(entry_point, serve(sources))
