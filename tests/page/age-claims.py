"""age-claims.py BOARD: makes every claim on a scratch board three hours old."""

import sqlite3
import sys

with sqlite3.connect(sys.argv[1], timeout=30) as board:
    board.execute(
        "UPDATE claims SET claimed_at = strftime('%Y-%m-%dT%H:%M:%SZ', 'now', '-3 hours')"
    )
