"""One run of tack, with its imports done before its arguments are known."""

import gc
import os
import sys


def stamps(paths: list[str]) -> list[tuple[int, int]]:
    return [(stat.st_ino, stat.st_mtime_ns) for stat in map(os.stat, paths)]


def run(script: str) -> None:
    folder, installed = os.getcwd(), stamps([script])
    # The process is too short-lived to be worth collecting for.
    gc.disable()
    import json

    from tackboard.cli import main

    own = [m for name, m in sys.modules.items() if name.split(".")[0] == "tackboard"]
    sources = [module.__file__ for module in own if module.__file__]
    installed += stamps(sources)

    # The server asks, and sends arguments only on a yes. EOF means that it has gone.
    if not sys.stdin.buffer.read(1) or stamps([script, *sources]) != installed:
        return
    os.chdir(folder)
    os.write(1, b"\x06")
    sys.argv = [script, *json.loads(sys.stdin.buffer.readline())]
    code = main()
    sys.stdout.flush()
    sys.stderr.flush()
    # tack has closed the board, and finalising Python takes longer than the command did.
    os._exit(code or 0)


run(sys.argv[1])
