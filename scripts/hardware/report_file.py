# SPDX-License-Identifier: MIT

"""A report as a file. One that is read has come from a stranger."""

import json
import os
import platform
import re
import subprocess
from pathlib import Path
from typing import Any

from builds import ROOT

FORMAT = 1

FROM_HARDWARE = "hardware"
NOT_FROM_HARDWARE = "NOT FROM HARDWARE: a rehearsal on the virtual GPU"

STATUSES = ("ran", "failed", "hung", "not run", "started")

Report = dict[str, Any]


def leading(pattern: str, text: str) -> str:
    """What follows may be anything, such as the name of who built a kernel."""
    match = re.match(pattern, text)
    return match[0] if match else "unknown"


def git(*arguments: str) -> str:
    try:
        return subprocess.run(["git", "-C", ROOT, *arguments], text=True,
                              capture_output=True).stdout
    except OSError:
        return ""


def commit() -> str:
    return (leading(r"[0-9a-f]{12}", git("rev-parse", "HEAD"))
            + " with changes" * bool(git("status", "--porcelain", "-uno")))


def new_report(device: dict[str, Any], back_ends: list[str]) -> Report:
    return {
        "agxc_report": FORMAT,
        "source": NOT_FROM_HARDWARE if device["virtual"] else FROM_HARDWARE,
        "commit": commit(),
        "system": {"machine": leading(r"\w+", platform.machine()),
                   "kernel": leading(r"\d+(\.\d+)+", platform.release()),
                   "page_bytes": os.sysconf("SC_PAGESIZE")},
        "device": device,
        "back_ends": back_ends,
        "complete": False,
        "steps": {},
    }


def save(report: Report, path: Path) -> None:
    """The file is whole on the disk even if the next step stops the machine."""
    draft = path.with_name(f".{path.name}.new")
    try:
        with draft.open("w") as file:
            json.dump(report, file, indent=1)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)

    folder = os.open(path.parent, os.O_RDONLY)
    os.fsync(folder)
    os.close(folder)


def need(record: Any, place: str, **kinds: type) -> None:
    if not isinstance(record, dict):
        raise ValueError(f"{place} is not an object")

    for name, kind in kinds.items():
        if not isinstance(record.get(name), kind):
            raise ValueError(f"{place} has no {kind.__name__} '{name}'")


def check_step(name: str, step: Any) -> None:
    place = f"step {name}"
    need(step, place, status=str)

    if step["status"] not in STATUSES:
        raise ValueError(f"{place} has an unknown status")
    if "message" in step:
        need(step, place, message=str)
    if "output" in step:
        need(step, place, output=str, version=str)
        if not re.fullmatch(r"[0-9a-f]{1,8}( [0-9a-f]{1,8})*", step["output"]):
            raise ValueError(f"{place} has an output that is not words in hex")
    if "sums" in step:
        need(step, place, sums=str, seconds=list)
        if not re.fullmatch(r"(-?(\d+(\.\d+)?(e[-+]\d+)?|nan|inf)( |\Z))+",
                            step["sums"]):
            raise ValueError(f"{place} has sums that are not numbers")
    if "seconds" in step:
        need(step, place, seconds=list, trips=int, version=str)
        if not (len(step["seconds"]) == 2 and 0 < step["trips"] < 2 ** 32
                and all(isinstance(each, (int, float))
                        and abs(each) < 1e9 for each in step["seconds"])):
            raise ValueError(f"{place} has no two times of some trips")


def load(path: Path) -> Report:
    """Raises OSError or ValueError."""
    try:
        report = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is not a report: {error}") from None

    need(report, "the file", agxc_report=int)
    if report["agxc_report"] != FORMAT:
        raise ValueError(f"it has format {report['agxc_report']}, and this "
                         f"checkout reads {FORMAT}")

    need(report, "the report", source=str, commit=str, device=dict,
         back_ends=list, complete=bool, steps=dict)
    need(report["device"], "the device", name=str, cores=int,
         max_frequency_khz=int, soft_fault=bool, virtual=bool)
    if not (0 < report["device"]["cores"] < 4096
            and 0 < report["device"]["max_frequency_khz"] < 2 ** 32):
        raise ValueError("the device has no cores, or no clock")

    for name, step in report["steps"].items():
        check_step(name, step)
    return dict(report)
