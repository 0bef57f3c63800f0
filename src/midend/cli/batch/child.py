"""The process of one task: `python -m midend.cli.batch.child FOLDER COMMAND ARGUMENT...`.

It is given the user's own paths, so that they stand in its messages and its output, and finds their contents in FOLDER.
"""

from __future__ import annotations

import marshal
import os
import sys

from midend.cli import files
from midend.cli.main import main

if __name__ == "__main__":
    folder = sys.argv.pop(1)
    with open(os.path.join(folder, "stand-ins"), "rb") as table:
        stand_ins, has_plugins = marshal.load(table)
    files.STAND_INS.update(stand_ins)
    if has_plugins:
        from midend.cli.batch.reads import watch_reads

        log = os.open(os.path.join(folder, "reads"), os.O_WRONLY | os.O_CREAT, 0o600)
        watch_reads(lambda path: os.write(log, os.fsencode(path) + b"\0"))
    main()
