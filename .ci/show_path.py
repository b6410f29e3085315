"""Checks that docs/development.md lists exactly the Rust files that `show` executes.

The server runs under callgrind, which records the source line of every instruction. Its
counters are reset after a first call, which has started tack, and read after more calls.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

REPO = Path(__file__).resolve().parent.parent
TACK = REPO / "target/tack-0.4.2/bin/tack"


def run(*words: str | Path, **variables: str) -> None:
    subprocess.run(
        words,
        check=True,
        cwd=REPO,
        env=os.environ | variables,
        stdout=subprocess.DEVNULL,
    )


def executed_files(scratch: Path) -> set[str]:
    # Only this crate gets line tables, so the dependencies are not built again.
    line_tables = 'profile.dev.package.tackboard-mcp.debug="line-tables-only"'
    builds = os.environ.get("CARGO_TARGET_DIR", str(REPO / "target"))
    build = ["cargo", "build", "--quiet", "--config", line_tables]
    run(*build, CARGO_BUILD_BUILD_DIR=builds, CARGO_TARGET_DIR=str(scratch))
    board = f"--db={scratch}/board.db"
    run(TACK, board, "init")
    run(TACK, board, "create", "A task", "--agent=ci")

    tracer = [
        "valgrind",
        "--tool=callgrind",
        "--compress-strings=no",
        "--compress-pos=no",
    ]
    tracer += [f"--callgrind-out-file={scratch}/trace", f"--log-file={scratch}/log"]
    program = [f"{scratch}/debug/tackboard-mcp", board, f"--tack-cmd={TACK}"]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        tracer + program, stdin=pipe, stdout=pipe, text=True
    ) as server:

        def request(method: str, **params: object) -> str:
            assert server.stdin and server.stdout
            message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            print(json.dumps(message), file=server.stdin, flush=True)
            return str(server.stdout.readline())

        client = {"name": "ci", "version": "0"}
        request(
            "initialize",
            protocolVersion="2025-11-25",
            capabilities={},
            clientInfo=client,
        )
        for calls, then in [(1, "--zero"), (10, "--dump")]:
            for _ in range(calls):
                reply = request("tools/call", name="show", arguments={"task_id": "T-1"})
                assert "A task" in reply, reply
            run("callgrind_control", then, str(server.pid))

    return sources_in((scratch / "trace.1").read_text())


def sources_in(trace: str) -> set[str]:
    """A record `LINE COUNT` belongs to the file named last. Line 0 is the compiler's own code."""
    sources, file = set(), ""
    # The record after `calls=` counts the instructions of the callee, so it is left out.
    for line in re.sub(r"^calls=.*\n.*\n", "", trace, flags=re.MULTILINE).splitlines():
        if line.startswith(("fl=", "fi=", "fe=")):
            file = line[3:].removeprefix(f"{REPO}/")
        elif re.match(r"[1-9]\d* [1-9]", line) and re.match(r"src/.*\.rs$", file):
            sources.add(file.removeprefix("src/"))
    return sources


def listed_files() -> set[str]:
    page = (REPO / "docs/development.md").read_text()
    section = page.split("\n## The path of `show`")[1].split("\n## ")[0]
    return set(re.findall(r"^\| `(\S+\.rs)`", section, re.MULTILINE))


with tempfile.TemporaryDirectory() as folder:
    executed, listed = executed_files(Path(folder)), listed_files()
if executed != listed:
    sys.exit(
        f"Not listed: {sorted(executed - listed)}. Not executed: {sorted(listed - executed)}."
    )
