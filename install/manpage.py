# SPDX-License-Identifier: MIT

"""Writes a command's manual page from its --help, so that the two agree.

Usage: manpage.py VERSION COMMAND SUMMARY
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

COMMANDS = ["agx_as", "agx_compile", "agx_dis", "agx_run"]

HEADING = re.compile(r"([A-Z][\w ]*):")
ENTRY = re.compile(r"  (\S.*?)(?:  +(.*))?")


def escape(text: str) -> str:
    for character, roff in [("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"),
                            ("`", r"\(ga")]:
        text = text.replace(character, roff)
    return r"\&" + text if text.startswith(".") else text


def verbatim(lines: list[str]) -> Iterator[str]:
    yield from [".PP", ".nf", *map(escape, lines), ".fi"]


def entries(lines: list[str]) -> Iterator[str]:
    """Options and the like, whose text may go on in deeper lines."""
    for line in lines:
        if entry := ENTRY.fullmatch(line):
            yield from [".TP", rf"\fB{escape(entry[1])}\fR"]
            line = entry[2] or ""
        elif not line.startswith(" "):
            yield ".PP"
        if line:
            yield escape(line.strip())


def body(text: str) -> Iterator[str]:
    usage, *paragraphs = [p.splitlines() for p in text.strip().split("\n\n")]
    yield ".SH SYNOPSIS"
    yield from verbatim([line[len("Usage: "):] for line in usage])

    section = "DESCRIPTION"
    yield f".SH {section}"
    for lines in filter(None, paragraphs):
        if heading := HEADING.fullmatch(lines[0]):
            section = heading[1].upper()
            yield f".SH {section}"
            lines = lines[1:]

        if not any(line.startswith(" ") for line in lines):
            yield from [".PP", *map(escape, lines)]
        elif section == "EXAMPLES":
            yield from verbatim([line.removeprefix("  ") for line in lines])
        else:
            yield from entries(lines)


def main() -> None:
    version, command, summary = sys.argv[1:]
    name = Path(command).name
    text = subprocess.check_output([command, "--help"], text=True)
    others = ",\n".join(f".BR {c} (1)" for c in COMMANDS if c != name)

    print(f'.TH {name.upper()} 1 "" "agxc {version}"', ".SH NAME",
          rf"{name} \- {escape(summary)}", *body(text), ".SH SEE ALSO", others,
          sep="\n")


if __name__ == "__main__":
    main()
