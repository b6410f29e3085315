"""age-board.py BOARD: moves all that has happened on a scratch board three hours back."""

import sqlite3
import sys

TIMES = [
    ("claims", "claimed_at"),
    ("events", "timestamp"),
    ("tasks", "created_at"),
    ("tasks", "updated_at"),
]

with sqlite3.connect(sys.argv[1], timeout=30) as board:
    # tack forbids changes to events, so its trigger is lifted meanwhile.
    (trigger,) = board.execute(
        "SELECT sql FROM sqlite_master WHERE name = 'events_no_update'"
    ).fetchone()
    board.execute("DROP TRIGGER events_no_update")
    for table, column in TIMES:
        earlier = f"strftime('%Y-%m-%dT%H:%M:%SZ', {column}, '-3 hours')"
        board.execute(f"UPDATE {table} SET {column} = {earlier}")
    board.execute(trigger)
