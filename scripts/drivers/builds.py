# SPDX-License-Identifier: MIT

"""The builds of Mesa's drivers, and how a program runs on one."""

import json
import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
             ) / "agxc"

# What calls the back end, as patterns in the build folder: the two drivers, and
# the tool that compiles their own kernels
GALLIUM = "src/gallium/targets/dri/libgallium-*.so"
HONEYKRISP = "src/asahi/vulkan/libvulkan_asahi.so"
KERNEL_COMPILER = "src/asahi/clc/asahi_clc"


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

    kernel_compiler: Path

    def setting(self, **variables: str) -> "Build":
        return replace(self, environment=self.environment | variables)


def get_build(stock: bool, update: bool = True, both: bool = False) -> Build:
    script = [ROOT / "scripts/mesa-driver", *["--upstream"] * stock,
              *["--both"] * both]
    if update:
        output(*script, "build")

    exports = shlex.split(output(*script, "--noop", "env"))[1::2]
    folder = Path(output(*script, "folder").rstrip("\n"))
    return Build(folder, dict(export.split("=", 1) for export in exports),
                 folder / KERNEL_COMPILER)


def compile_like(build: Build, model: str, source: Path, folder: Path) -> Path:
    """Compiles a file of ours with the flags of Mesa's file `model`."""
    entries = json.loads((build.folder / "compile_commands.json").read_text())
    words = shlex.split(next(entry["command"] for entry in entries
                             if entry["file"].endswith(model)))
    result = folder / f"{source.stem}.o"

    # From -MD on, the words name the model's own files.
    output("env", "-C", build.folder, *words[:words.index("-MD")],
           f"-I{ROOT}/include", f"-I{ROOT}/src", "-c", source, "-o", result)
    return result


def relink(build: Build, folder: Path, objects: list[Path],
           wrapped: list[str],
           targets: tuple[str, ...] = (GALLIUM, HONEYKRISP, KERNEL_COMPILER)
           ) -> Build:
    """Links the drivers again into `folder`, with ld's --wrap on functions."""
    libraries = build.environment["LD_LIBRARY_PATH"]

    for pattern in targets:
        target = next(build.folder.glob(pattern))
        link = shlex.split(output("ninja", "-C", build.folder, "-t", "commands",
                                  "-s", target.relative_to(build.folder)))
        at = link.index("-o") + 1
        link[at:at + 1] = [str(folder / target.name), *map(str, objects),
                           *(f"-Wl,--wrap={name}" for name in wrapped)]
        output("env", "-C", build.folder, f"LD_LIBRARY_PATH={libraries}", *link)

    # A name with no folder is looked for along the library path.
    manifest = Path(build.environment["VK_ICD_FILENAMES"]).read_text()
    (folder / "icd.json").write_text(re.sub(r'"/.*/(libvulkan)', r'"\1',
                                            manifest))
    return replace(build, kernel_compiler=folder / build.kernel_compiler.name
                   ).setting(LD_LIBRARY_PATH=f"{folder}:{libraries}",
                             VK_ICD_FILENAMES=str(folder / "icd.json"))
