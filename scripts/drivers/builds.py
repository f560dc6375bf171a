# SPDX-License-Identifier: MIT

"""The two builds of Mesa's drivers, and how a program runs on one."""

import os
import shlex
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
             ) / "agxc"


def output(*command: object) -> str:
    """Runs a step of the set-up, which explains its own failure."""
    done = subprocess.run([str(word) for word in command], text=True,
                          stdout=subprocess.PIPE, stdin=subprocess.DEVNULL)
    if done.returncode:
        sys.exit(f"{done.stdout}agxc: {Path(str(command[0])).name} failed")
    return done.stdout


def setup(script: str, *arguments: object) -> None:
    """Runs shell code that uses the functions of scripts/lib/setup.sh."""
    output("bash", "-c", f'source "$0"; {script}',
           ROOT / "scripts/lib/setup.sh", *arguments)


def need_packages(*names: str) -> None:
    setup('need_packages "$@"', *names)


@dataclass(frozen=True)
class Build:
    folder: Path

    # For a program that is to use this build on the no-op device
    environment: dict[str, str]

    def setting(self, **variables: str) -> "Build":
        return replace(self, environment=self.environment | variables)


def get_build(stock: bool, update: bool = True) -> Build:
    script = [ROOT / "scripts/mesa-driver", *(["--upstream"] if stock else [])]
    if update:
        output(*script, "build")

    exports = shlex.split(output(*script, "--noop", "env"))[1::2]
    return Build(Path(output(*script, "folder").rstrip("\n")),
                 dict(export.split("=", 1) for export in exports))
