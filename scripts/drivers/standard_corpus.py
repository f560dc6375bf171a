# SPDX-License-Identifier: MIT

"""The corpus that the published figures and the baseline are measured on.

It comes from Debian's programs on the stock drivers, so nothing of agxc's has a
part in its shaders. docs/benchmarks.md describes the result.
"""

import fcntl
import hashlib
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import workloads
from builds import (CACHE, ROOT, Build, compile_like, get_build, need_packages,
                    output, relink)
from jobs import processes

# Raise this when a change here or to a workload alters the corpus, and then
# record the baseline again.
RECIPE = 1

# Each group's --sample, and the most shaders to keep. A shader that several
# groups compile stays in the first.
GROUPS = {
    "libagx": (None, None),
    "ggml": (None, None),
    "redeclipse": (1000, 425),
    "piglit": (1400, 825),
}

CAPTURE_SOURCES = ["bench/driver_capture.c", "src/dump/dump.c",
                   "src/dump/key.c", "src/support/fail.c", "src/support/file.c"]


def capturing_build(folder: Path) -> Build:
    stock = get_build(stock=True)
    folder.mkdir()
    objects = [compile_like(stock, "src/asahi/compiler/agx_compile.c",
                            ROOT / source, folder)
               for source in CAPTURE_SOURCES]
    return relink(stock, folder, objects, ["agx_compile_shader_nir"])


def record_upstream(dumps: list[Path]) -> tuple[str, dict[Path, str]]:
    """Returns the heading of upstream's statistics, and each dump's row."""
    program = ROOT / "build/release/bench/upstream_record"
    count = min(processes(), len(dumps))
    shares = [dumps[start::count] for start in range(count)]

    with ThreadPoolExecutor(count) as pool:
        tables = list(pool.map(lambda share: output(
            "env", "-i", program, *share).splitlines(), shares))

    return tables[0][0], {
        dump: row for share, table in zip(shares, tables)
        for dump, row in zip(share, table[1:], strict=True)}


def name_of(dump: Path) -> str:
    """Shaders with the same key and upstream binary count as one.

    Their NIR may differ in names and numbering, which depend on what else the
    process compiled before them.
    """
    digest = hashlib.sha256(dump.with_suffix(".key").read_bytes()
                            + dump.with_suffix(".bin").read_bytes())
    return f"{dump.name.split('-')[0]}-{digest.hexdigest()[:8]}"


def choose(dumps: list[Path], most: int | None, seen: set[str]
           ) -> dict[str, Path]:
    """Takes them in the order of their hashes, which favours no kind."""
    by_name = {name_of(dump): dump for dump in dumps}
    new = sorted(by_name.keys() - seen, key=lambda name: name.split("-")[::-1])
    seen |= by_name.keys()
    return {name: by_name[name] for name in sorted(new[:most])}


def describe_sources() -> str:
    ggml = max((CACHE / "ggml").rglob("libggml.so.*"),
               key=lambda path: len(path.name))
    return (output("dpkg-query", "--show", "piglit", "redeclipse")
            + f"ggml\t{ggml.name.removeprefix('libggml.so.')}\n")


def make(corpus: Path, scratch: Path) -> None:
    need_packages("dpkg")
    build = capturing_build(scratch / "drivers")
    output(ROOT / "scripts/build", "release", "bench/upstream_record")
    seen: set[str] = set()
    lines = []

    for group, (sample, most) in GROUPS.items():
        if workloads.capture(group, sample, build, scratch / group):
            sys.exit(f"agxc: the corpus would lack some of {group}")

        dumps = sorted((scratch / group).glob("*.nir"))
        heading, rows = record_upstream(dumps)

        # Which prologs and epilogs the game needs depends on what it has time
        # to draw. Its own shaders are all compiled as it loads.
        if group == "redeclipse":
            dumps = [dump for dump in dumps if "secondary=1" not in
                     dump.with_suffix(".key").read_text()]

        chosen = choose(dumps, most, seen)
        (corpus / group).mkdir(parents=True)

        for name, dump in chosen.items():
            lines.append(f"{group}/{name}\t{rows[dump]}\n")
            for old, new in (".raw", ".nir"), (".key",) * 2, (".bin",) * 2:
                shutil.move(dump.with_suffix(old),
                            corpus / group / (name + new))

        # So that the corpus, and with it the baseline, outlives this Mesa
        output(ROOT / "scripts/convert-dumps", *(corpus / group).glob("*.nir"))
        print(f"agxc: {group}: {len(chosen)} shaders", file=sys.stderr)

    (corpus / "upstream.tsv").write_text(
        f"shader\t{heading}\n" + "".join(sorted(lines)))
    (corpus / "versions.tsv").write_text(describe_sources())


def get() -> Path:
    """Returns the folder that holds `corpus`, and makes it on first use."""
    mesa = output("sed", "-n", "s/^directory = //p",
                  ROOT / "subprojects/mesa.wrap").strip()
    folder = CACHE / f"corpus-{RECIPE}-{mesa}"
    CACHE.mkdir(parents=True, exist_ok=True)

    with open(CACHE / "corpus.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            print(f"agxc: making the corpus in {folder}", file=sys.stderr)
            with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
                make(Path(scratch, "made/corpus"), Path(scratch))
                Path(scratch, "made").rename(folder)

    return folder
