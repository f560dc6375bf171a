# SPDX-License-Identifier: MIT

"""Has Red Eclipse draw a frame of a map, the same one on any device."""

import struct
import sys
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import jobs
import workloads
from builds import ROOT, Build, need_packages, output

DEFAULT_MAP = "venus"
WIDTH, HEIGHT = 640, 480

# No loading screens, fades, text or bots. Each frame takes 50 ms of the game's
# time, so the last is the fourth of the map, when all its shaders are compiled.
SETTINGS = ("maxfps 0; menufps 0; progressdelay 1000000; titlefade 0; "
            "tvmodefade 0; showhud 0; showconsole 0; sv_botbalance 0; "
            "playername agxc")
MILLISECONDS = 450

# The game chooses its camera by memory that it has not written. This clears it.
CLEARED_HEAP = "glibc.malloc.perturb=255:glibc.malloc.tcache_count=0"

# On Mesa, the game has the driver compress its textures only if it finds this
# extension. llvmpipe has it, and would draw from other texels.
NO_COMPRESSION = "-GL_3DFX_texture_compression_FXT1"


@dataclass(frozen=True)
class Frame:
    # Rows of red, green and blue bytes, from the top
    pixels: bytes

    # With the game's and the driver's work: by the clock, and in all threads
    seconds: float
    processor_seconds: float

    def differences(self, other: "Frame") -> list[int]:
        """For each pixel, the largest between two channels."""
        channels = [abs(a - b) for a, b in zip(self.pixels, other.pixels)]
        return [max(channels[i:i + 3]) for i in range(0, len(channels), 3)]

    def png(self) -> bytes:
        def chunk(body: bytes) -> bytes:
            return (struct.pack(">I", len(body) - 4) + body
                    + struct.pack(">I", zlib.crc32(body)))

        rows = b"".join(b"\0" + self.pixels[start:start + 3 * WIDTH]
                        for start in range(0, len(self.pixels), 3 * WIDTH))
        header = struct.pack(">IIBBBBB", WIDTH, HEIGHT, 8, 2, 0, 0, 0)
        return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + header)
                + chunk(b"IDAT" + zlib.compress(rows, 9)) + chunk(b"IEND"))


def draw(name: str, device: Build) -> Frame:
    need_packages("gcc", "redeclipse", "libegl1", "libgl1")
    maps = Path("/usr/share/games/redeclipse/data/maps").glob("*.mpz")
    if name not in (path.stem for path in maps):
        sys.exit(f"agxc: Red Eclipse has no map '{name}'")

    with tempfile.TemporaryDirectory() as folder:
        clock, image = Path(folder, "frames.so"), Path(folder, "frame.ppm")
        output("cc", "-O1", "-Wall", "-Werror", "-shared", "-fPIC",
               ROOT / "tests/driver/game/frames.c", "-ldl", "-o", clock)

        preloads = f"{clock}:{device.environment.get('LD_PRELOAD', '')}"
        command = (*workloads.offline(), "env", f"LD_PRELOAD={preloads}",
                   "/usr/games/redeclipse", f"-h{folder}", "-df0",
                   f"-dw{WIDTH}", f"-dh{HEIGHT}", "-ss0",
                   f"-x{SETTINGS}; sleep 1 [deathmatch {name}; "
                   f"sleep {MILLISECONDS} [quit]]")
        log, fault = jobs.execute(jobs.Job(
            "redeclipse", name, command,
            {"SDL_VIDEODRIVER": "offscreen", "SDL_AUDIODRIVER": "dummy",
             "GLIBC_TUNABLES": CLEARED_HEAP, "AGXC_FRAME": str(image),
             "MESA_EXTENSION_OVERRIDE": NO_COMPRESSION},
            seconds=3600), device)

        if fault or "virtual GPU:" in log or not image.exists():
            sys.exit(f"{log}agxc: Red Eclipse failed: {fault or 'see above'}")

        _, comment, _, _, pixels = image.read_bytes().split(b"\n", 4)
        return Frame(pixels, *map(float, comment[1:].split()))
