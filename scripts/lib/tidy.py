# SPDX-License-Identifier: MIT

"""Runs clang-tidy on the sources that have not passed as they now stand.

Usage, from the checkout's root: tidy.py CACHE_FOLDER FILE...

A pass is recorded under a hash of the tool, its settings, the compile command
and every file that the source includes. Paths in it are relative, so that
checkouts share the record.
"""

import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path.cwd()
BUILD = ROOT / "build" / "debug"


def output(*command: str) -> str:
    return subprocess.check_output(command, text=True)


def build(*targets: str) -> None:
    if subprocess.call(["scripts/build", "debug", *targets]):
        sys.exit(1)


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def compile_commands() -> dict[str, dict[str, str]]:
    """The build's entries, by the source's path from the root."""
    build("build.ninja")
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    return {os.path.relpath(BUILD / e["file"], ROOT): e for e in entries}


def stand_in(source: str, commands: dict[str, dict[str, str]]
             ) -> dict[str, str]:
    """For a source outside this build, the nearest one of its language."""
    return commands[max(
        (s for s in sorted(commands)
         if Path(s).suffix == Path(source).suffix and Path(s).is_file()
         and not s.startswith(("build/", "subprojects/"))),
        key=lambda s: (len(os.path.commonpath([s, source])),
                       commands[s]["command"].count(" -I")))]


def flags(entry: dict[str, str]) -> list[str]:
    """What of a compile command bears on the source's meaning."""
    words = shlex.split(entry["command"])
    return [w for w in words if w.startswith(("-I", "-D", "-std=", "-isystem"))
            ] + ["-Wall"]


def check(source: str, arguments: list[str], tool: str, cache: Path) -> bool:
    path = os.path.relpath(ROOT / source, BUILD)
    scan = subprocess.run(["cc", "-MM", *arguments, path], cwd=BUILD,
                          stdout=subprocess.PIPE, text=True)
    if scan.returncode:
        return False

    inputs = shlex.split(scan.stdout.replace("\\\n", ""))[1:]
    settings = [p / ".clang-tidy" for p in Path(source).parents]
    state = [tool, arguments, [(i, digest(BUILD / i)) for i in inputs],
             [digest(s) for s in settings if s.exists()]]
    text = repr(state).replace(str(ROOT), "")
    record = cache / hashlib.sha256(text.encode()).hexdigest()
    if record.exists():
        return True

    run = subprocess.run(["clang-tidy", "--quiet", path, "--", *arguments],
                         cwd=BUILD, capture_output=True, text=True)
    if run.returncode:
        print(run.stdout or run.stderr, end="", flush=True)
        return False

    record.touch()
    return True


def main() -> int:
    cache = Path(sys.argv[1])
    cache.mkdir(parents=True, exist_ok=True)
    sources = [f for f in sys.argv[2:] if not f.endswith(".h")]
    if not sources:
        return 0

    commands = compile_commands()
    entries = [commands.get(s) or stand_in(s, commands) for s in sources]

    # Building the objects generates the headers that they include.
    build(*{e["output"] for e in entries})

    tool = output("clang-tidy", "--version").split("Host CPU")[0]
    jobs = int(os.environ.get("AGXC_JOBS") or len(os.sched_getaffinity(0)))
    with ThreadPoolExecutor(jobs) as pool:
        passed = list(pool.map(lambda s, e: check(s, flags(e), tool, cache),
                               sources, entries))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
