# SPDX-License-Identifier: MIT

"""The programs that make the drivers compile, in groups."""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import piglit
from builds import CACHE, ROOT, Build, need_packages, output, setup
from jobs import Job, run_all

RED_ECLIPSE_MAPS = ["tower", "bath", "dutility", "deadsimple", "venus", "wet"]

GGML_TYPES = ["q4_K", "f16", "iq2_xs", "q8_0", "q6_K", "f32", "q4_0", "iq4_nl",
              "q2_K", "q5_1", "q3_K", "iq3_s", "q5_K"]

VULKAN_DRAWS = 200
VULKAN_PIPELINES = [
    "",
    "arrays.comp",
    "images.comp",
    "numbers.comp",
    "subgroups.comp",
    "plain.vert",
    "plain.vert early_effects.frag",
    "plain.vert late_effects.frag",
    "plain.vert textures.frag",
    "plain.vert two_sources.frag",
    "skinned.vert lit.frag",
    "skinned.vert samples.frag",
    "plain.vert fur.geom two_sources.frag",
    "plain.vert patch.tesc patch.tese lit.frag",
    "plain.vert patch.tesc patch.tese fur.geom samples.frag",
]

# Debian 12 has no ggml, so it runs on the C library of the release that has.
FETCH_GGML = """
fetch() {
   debian_archive deb trixie-backports \\
      apt-get download -qq libggml0 libggml0-backend-vulkan &&
      debian_archive deb trixie \\
         apt-get download -qq libc6 libgcc-s1 libgomp1 libstdc++6 &&
      for package in *.deb; do dpkg-deb --extract "$package" ggml; done
}
make_once "$1" fetch || die "cannot fetch ggml from Debian's archive"
"""


def share(sample: int | None, cost: int) -> int | None:
    """How many to run of something worth `cost` shader tests. None is all."""
    return sample and sample // cost + 1


def offline() -> list[str]:
    """The game would call its master server, so it gets no network."""
    return ["unshare", "--net", *["--map-root-user"] * bool(os.geteuid())]


def red_eclipse(sample: int | None) -> list[Job]:
    need_packages("redeclipse", "libegl1", "libgl1")
    return [Job("redeclipse", name,
                (*offline(), "/usr/games/redeclipse", "-h.", "-df0", "-dw320",
                 "-dh240", "-ss0",
                 f"-xmaxfps 10; sleep 1 [edit {name}; sleep 1500 [quit]]"),
                {"SDL_VIDEODRIVER": "offscreen", "SDL_AUDIODRIVER": "dummy",
                 "ASAHI_MESA_DEBUG": "precompile"})
            for name in RED_ECLIPSE_MAPS[:share(sample, 2000)]]


def build_vulkan(program: str, folder: Path = ROOT / "build/vulkan") -> Path:
    """Returns the folder that holds the program, and the shaders' SPIR-V."""
    need_packages("gcc", "glslang-tools", "libvulkan-dev")
    source = ROOT / "tests/driver/vulkan"
    folder.mkdir(parents=True, exist_ok=True)

    parts = [header.with_suffix(".c") for header in sorted(source.glob("*.h"))]
    output("cc", "-Wall", "-Werror", source / f"{program}.c", *parts,
           "-lvulkan", "-lm", "-o", folder / program)
    for name in {"read_back.comp", *" ".join(VULKAN_PIPELINES).split()}:
        output("glslangValidator", "--quiet", "--target-env", "vulkan1.3",
               source / "shaders" / name, "-o", folder / f"{name}.spv")

    return folder


def vulkan(sample: int | None) -> list[Job]:
    folder = build_vulkan("pipelines")
    draws = min(VULKAN_DRAWS, share(sample, 100) or VULKAN_DRAWS)
    cases = [(mode, shaders) for mode in ("plain", "robust")
             for shaders in VULKAN_PIPELINES]
    return [Job("vulkan", f"{mode} {shaders or 'copies'}",
                (str(folder / "pipelines"), mode, str(index * VULKAN_DRAWS),
                 str(draws),
                 *(str(folder / f"{name}.spv") for name in shaders.split())))
            for index, (mode, shaders) in enumerate(cases)]


def ggml_command(name: str, argument: str) -> tuple[str, ...]:
    """Runs a script of this folder that uses ggml."""
    need_packages("libvulkan1")
    setup(FETCH_GGML, CACHE / "ggml")
    loader = next((CACHE / "ggml/usr/lib").glob("*/ld-linux*"))
    script = Path(__file__).with_name(name)

    # The shell puts the loader's own libraries ahead of the build's.
    return ("sh", "-c",
            'exec "$0" --library-path "${0%/*}:$LD_LIBRARY_PATH" "$@"',
            str(loader), sys.executable, "-B", str(script), str(loader.parent),
            argument)


def ggml(sample: int | None) -> list[Job]:
    return [Job("ggml", name, ggml_command("ggml_graphs.py", name))
            for name in ["layers", *GGML_TYPES[:share(sample, 250)]]]


def state_tests(group: str) -> Callable[[int | None], list[Job]]:
    return lambda sample: piglit.state_tests(group, share(sample, 25))


GROUPS: dict[str, Callable[[int | None], list[Job]]] = {
    "vulkan": vulkan,
    "ggml": ggml,
    "redeclipse": red_eclipse,
    **{group: state_tests(group) for group in piglit.STATE_TESTS},
    "piglit": piglit.shader_tests,
}


def capture_libagx(build: Build, folder: Path) -> None:
    """The drivers' own kernels are compiled when the drivers are built."""
    with tempfile.TemporaryDirectory() as scratch:
        output("env", f"AGXC_DUMP={folder}",
               f"LD_LIBRARY_PATH={build.environment['LD_LIBRARY_PATH']}",
               build.kernel_compiler,
               build.folder / "src/asahi/libagx/libagx.spv",
               f"{scratch}/kernels.h", f"{scratch}/kernels.c")


def capture(group: str, sample: int | None, build: Build, folder: Path) -> int:
    """Dumps a group's shaders, and returns how many programs ended early."""
    faults = 0
    if group == "libagx":
        capture_libagx(build, folder)
    else:
        for result in run_all(GROUPS[group](sample),
                              build.setting(AGXC_DUMP=str(folder))):
            if result.fault:
                faults += 1
                print(f"agxc: {result.name} ended early: {result.fault}",
                      file=sys.stderr)

    if not folder.exists():
        sys.exit(f"agxc: {group} compiled no shader")
    return faults


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def add_arguments(parser: argparse.ArgumentParser, sample: int | None) -> None:
    parser.add_argument(
        "--group", action="append", choices=GROUPS, dest="groups",
        metavar="NAME", help=f"only this, of {', '.join(GROUPS)}; repeatable")
    parser.add_argument(
        "--sample", type=positive, default=sample, metavar="N",
        help="N of piglit's shader tests, and less of the other groups to "
             f"match (default: {sample or 'everything'})")
    parser.add_argument("--no-build", action="store_false", dest="build",
                        help="use the drivers as they were last built")
