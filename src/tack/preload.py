"""The warm parent's start-up: it imports tack, and does what all calls have in common.

The server runs `parent.py` and this file as one program. Before it serves, the parent
sends one message: a length, and then the paths of the files that it loaded tack from,
with NUL between them. The server retires the parent when one of those files changes.

An empty message means that the import failed, as it does during a reinstall. An exit
with no message means that this tack is not safe to fork.

Each trick here saves at least a tenth of a call or of the memory. With all of them, a
`show` on 100 tasks takes 2.7 ms of processor time, from when the spare child gets the
command. A figure such as "3.1 ms without" is that time with only that trick left out.
"""

import gc
import json
import os
import socket
import sqlite3
import sys
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from parent import run, serve  # noqa: TC004

# Audit events. A database connection or a thread does not survive a fork.
UNSAFE_BEFORE_A_FORK = ("sqlite3.connect", "_thread.start_")
# These load OpenSSL, which takes 4.6 MiB, a sixth of the memory.
# Only tack's web server uses them.
DEFERRED_IMPORTS = ("ssl", "hashlib")
SAMPLE_COMMANDS = (
    "show -- T",
    "note --agent=a -- T x",
    "next --claim --agent=a",
    "list",
)
# The wide table takes about as much memory as a board's schema (3.1 ms without).
SAMPLE_COLUMNS = ", ".join(f"c{n} TEXT DEFAULT 1 CHECK (c{n} > 0)" for n in range(40))
SAMPLE_SQL = f"""
    PRAGMA foreign_keys=ON;
    CREATE TABLE wide ({SAMPLE_COLUMNS});
    CREATE TABLE t (a INTEGER PRIMARY KEY, b UNIQUE CHECK (b IN (1, 2)), c REFERENCES t);
    CREATE INDEX i ON t (c, b);
    BEGIN IMMEDIATE; INSERT INTO t VALUES (1, 1, 1); UPDATE t SET b = 2; COMMIT;
"""
SAMPLE_QUERY = """
    SELECT x.b, count(*) FROM t x JOIN t y ON x.a = y.c WHERE x.b != ?
    GROUP BY 1 ORDER BY 2 DESC LIMIT 5
"""


class TooEarly(BaseException):
    """While it is preloaded, tack does something that belongs to a single call."""


class Arguments(list[str]):
    """sys.argv after the import. Python cannot turn a subclass into a plain list."""


class UnknownArguments(Arguments):
    """sys.argv during the import. Reading more than the program's name is refused."""

    def refuse(self, *_: object) -> NoReturn:
        raise TooEarly

    __iter__ = __len__ = __contains__ = refuse

    def __getitem__(self, index: Any) -> Any:
        return super().__getitem__(0) if index == 0 else self.refuse()


def defer_import(name: str) -> None:
    """Has `import name` give a stand-in, which imports the module when it is used."""

    class Deferred(ModuleType):
        __file__ = None

        def __getattr__(self, attribute: str) -> Any:
            if sys.modules.get(name) is self:
                del sys.modules[name]
            return getattr(__import__(name), attribute)

    sys.modules.setdefault(name, Deferred(name))


def import_tack(script: str) -> tuple[Any, set[str]]:
    """Gives tack's `cli` module, and the files to watch."""
    here = Path.cwd()
    files = [script, *(str(d / ".tackboard.toml") for d in (here, *here.parents))]
    importing = True

    def watch(event: str, args: tuple[object, ...]) -> None:
        if importing and event.startswith(UNSAFE_BEFORE_A_FORK):
            raise TooEarly
        if importing and event == "open" and isinstance(args[0], str | Path):
            files.append(os.path.abspath(args[0]))

    sys.addaudithook(watch)
    sys.argv = arguments = UnknownArguments([script])
    for name in DEFERRED_IMPORTS:
        defer_import(name)
    from tackboard import cli

    with suppress(Exception, SystemExit, TooEarly):
        build_parser_ahead(cli)
    importing = False
    # tack may have kept a reference to the list, so it is changed and not replaced.
    arguments.__class__ = Arguments  # type: ignore[assignment]

    files += [getattr(each, "__file__", None) or "" for each in sys.modules.values()]
    stdlib = os.path.dirname(os.__file__)
    own = {f for f in files if "site-packages" in f or not f.startswith(stdlib)}
    return cli, {file for file in own if file and ".pyc" not in file}


def build_parser_ahead(cli: Any) -> None:
    """Builds tack's argument parser once, so that no child has to.

    The builder is private to tack and may change. So only its first call without
    arguments gets the ready parser, and any other call builds a new one.
    """
    build = cli._build_parser
    unused = [parser := build()]
    cli._build_parser = lambda *a, **k: (
        unused.pop() if unused and not (a or k) else build(*a, **k)
    )
    # argparse compiles its patterns on first use, so now no child has to (3.3 ms without).
    for words in SAMPLE_COMMANDS:
        parser.parse_known_args(["--json", "--db=x", *words.split()])


def one_object_per_page() -> list[object]:
    """A sample of tack's functions and constants: one from each 4 KiB of memory."""
    found: list[object] = []
    for name, module in list(sys.modules.items()):
        for value in vars(module).values() if name.startswith("tackboard.") else ():
            if isinstance(value, FunctionType):
                found += [value, value.__code__, *value.__code__.co_consts]
    return list({id(each) >> 12: each for each in found}.values())


def warm_up(objects: list[object]) -> None:
    """Runs in the spare child, and touches the memory that every command needs.

    After a fork, the first use of each page of memory costs a page fault. These
    samples take most of those faults before the call arrives. They open no board,
    and run none of tack's commands.
    """
    with suppress(Exception):
        # Copying the list writes to each object's reference count (3.2 ms without).
        objects.copy()
        # SQLite's first statements cost the most (4.2 ms without).
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
            database.row_factory = sqlite3.Row
            database.executescript(SAMPLE_SQL)
            rows = [dict(row) for row in database.execute(SAMPLE_QUERY, ["x"])]
        # Every command also resolves a path and prints JSON (3.2 ms without).
        Path.cwd().joinpath("x").expanduser().resolve().exists()
        json.loads(json.dumps(rows, ensure_ascii=False).encode())


def start() -> NoReturn:
    # A child is too short-lived to need collection, and the parent makes no cycles.
    gc.disable()
    server = socket.socket(fileno=os.dup(0))
    try:
        cli, files = import_tack(sys.argv[1])
    except Exception:  # noqa: BLE001
        server.sendall(bytes(4))
        os._exit(1)
    # The first timestamp that a process parses costs an import and a regular expression.
    # That would double a call that works out a claim's age (6.3 ms, and 3.1 with this).
    datetime.strptime("2000-01-01T00:00:00Z", "%Y-%m-%dT%H:%M:%SZ")
    objects = one_object_per_page()
    message = b"\0".join(map(os.fsencode, files))
    server.sendall(len(message).to_bytes(4) + message)
    run(cli.main, lambda: warm_up(objects), serve(server))


start()
