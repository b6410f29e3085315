"""many-notes.py BOARD TASK COUNT: adds notes of 2 KB to a task, in one transaction."""

import sys
from pathlib import Path

from tackboard import db, history, schema

connection = schema.open_database(Path(sys.argv[1]))
with db.write_transaction(connection):
    for number in range(1, int(sys.argv[3]) + 1):
        history.record_event(
            connection,
            event_type="note",
            actor="logger",
            task_id=sys.argv[2],
            payload={"text": f"Note {number}. ".ljust(2048, "x")},
        )
connection.close()
