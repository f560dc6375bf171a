# SPDX-License-Identifier: MIT

"""Jobs from Debian's piglit, the OpenGL test suite."""

import ast
import functools
import gzip
import hashlib
import itertools
import re
import sys
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

from builds import need_packages
from jobs import Job

# Starting a process costs as much as five tests.
TESTS_A_PROCESS = 100

# Programs that reach what shader tests hardly do
STATE_TESTS = {
    "blending": r"blend|logicop|framebuffer_fetch|colormask|alphatest",
    "multisampling": r"multisample|sample_shading|interpolateat|samplemask",
    "images": r"image_load_store|shader_image_size|copy_image|clear_texture"
              r"|texelfetch|texturegather|texturesize|texturesamples"
              r"|miplevel-selection|texture_buffer",
}

# These check errors, or spend minutes on pixels.
NO_SHADERS_OF_NOTE = (r"negative|error|invalid|max-size|max-images|large-"
                      r"|shader-mem-barrier|host-mem-barrier|coherency"
                      r"|samples=([6-9]|\d\d)| ([68]|16|32)\b")

# In every sample: it alone writes multisampled images from geometry shaders.
ALWAYS = "spec@arb_shader_image_load_store@semantics"

Test = tuple[str, list[str]]


@functools.cache
def find_piglit() -> Path:
    need_packages("piglit", "libegl1", "libgl1", "libgles2")
    for folder in Path("/usr/lib").glob("*/piglit"):
        return folder
    sys.exit("agxc: Debian's piglit package is not installed")


def read_profile(piglit: Path, name: str) -> list[Test]:
    with gzip.open(piglit / "tests" / f"{name}.xml.gz") as file:
        tests = ElementTree.parse(file).getroot()

    return sorted((test.attrib["name"],
                   ast.literal_eval(option.attrib["value"]))
                  for test in tests for option in test
                  if option.get("name") == "command")


def choose(tests: list[Test], count: int | None, by_folder: bool = True
           ) -> list[Test]:
    """The same sample on every run, by default from each folder in turn.

    Half of the shader tests come from one generator, and a plain sample would
    miss the small folders.
    """
    folders = defaultdict(list)
    for test in sorted(tests, key=lambda test: hashlib.sha256(
            test[0].encode()).digest()):
        folders[test[0].rpartition("@")[0] if by_folder else ""].append(test)

    turns = itertools.chain(*itertools.zip_longest(*folders.values()))
    return sorted([test for test in turns if test][:count])


def make_job(piglit: Path, group: str, name: str, command: list[str],
             files: tuple[str, ...] = ()) -> Job:
    return Job(
        group, name,
        (str(piglit / "bin" / command[0]), *command[1:], "-auto", "-fbo"),
        {"PIGLIT_PLATFORM": "surfaceless_egl",
         "PIGLIT_SOURCE_DIR": str(piglit)},
        files, statuses=(0, 1))


def shader_tests(sample: int | None) -> list[Job]:
    piglit = find_piglit()
    by_runner = defaultdict(list)
    for _, (runner, file) in choose(read_profile(piglit, "shader"), sample):
        by_runner[runner].append(str(piglit / file))

    return [make_job(piglit, "piglit", f"{runner} {start}",
                     [runner, "-report-subtests"],
                     tuple(files[start:start + TESTS_A_PROCESS]))
            for runner, files in by_runner.items()
            for start in range(0, len(files), TESTS_A_PROCESS)]


def programs(piglit: Path, pattern: str) -> list[Test]:
    """The tests that are programs of their own, and whose names match."""
    return [(name, command) for name, command in read_profile(piglit, "opengl")
            if re.search(pattern, name, re.I)
            and (piglit / "bin" / command[0]).exists()]


def state_tests(group: str, sample: int | None) -> list[Job]:
    piglit = find_piglit()
    tests = [test for test in programs(piglit, STATE_TESTS[group])
             if not re.search(NO_SHADERS_OF_NOTE, test[0])]
    chosen = dict(choose(tests, sample))
    return [make_job(piglit, group, name, command) for name, command in tests
            if name in chosen or name == ALWAYS]
