# SPDX-License-Identifier: MIT

"""Takes out of a program's messages what could identify its user.

Those messages are the only free text in a report. All else is a number, a name
of ours, or cut to a fixed pattern.
"""

import os
import pwd
import re
import socket
import tempfile
from contextlib import suppress
from pathlib import Path

from builds import CACHE, ROOT

KEPT_LINES = 12
KEPT_COLUMNS = 300

IDENTIFIERS = re.compile(r"""
    \S+@\S+                                          # an address
  | \b[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}\b   # a UUID
  | \b([0-9a-fA-F]{2}:){5}[0-9a-fA-F]{2}\b           # a network card
  | \b(?=[0-9]*[A-Z])(?=[A-Z]*[0-9])[A-Z0-9]{10,}\b  # a serial number
""", re.X)


def personal_names() -> set[str]:
    names = [socket.gethostname(), Path.home().name,
             *(os.environ.get(name, "") for name in ("USER", "LOGNAME",
                                                     "SUDO_USER", "HOSTNAME"))]
    with suppress(KeyError):
        account = pwd.getpwuid(os.getuid())
        names += [account.pw_name, account.pw_gecos]

    return {part for name in names for part in re.findall(r"[^\W_]{2,}", name)}


def scrub(text: str) -> str:
    # A folder's name may hold blanks, which would end the pattern of a path.
    folders = {str(ROOT), str(CACHE), str(Path.home()), tempfile.gettempdir()}
    for folder in sorted(folders, key=len, reverse=True):
        text = text.replace(folder, "/")

    # A failed test of ours names its source, which is worth keeping.
    text = re.sub(r"(?<!\S)\.\./\.\./tests/\w+/(\w+\.cpp)", r"\1", text)
    text = re.sub(r"\S*/\S*", "<path>", text)
    text = IDENTIFIERS.sub("<id>", text)

    for name in personal_names():
        text = re.sub(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", "<name>",
                      text, flags=re.I)

    lines = text.strip().splitlines()[-KEPT_LINES:]
    return "\n".join(line[:KEPT_COLUMNS] for line in lines)
