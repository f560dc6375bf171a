# SPDX-License-Identifier: MIT

"""Usage: rule_coverage.py COUNTED_CHECK_TEST PERCENT [GTEST_OPTION...]

Runs the tests on edge values, and lists each line of the algebraic rules that
they do not run in full. Fails if a test does, or if under PERCENT of the lines
run in full.
"""

import json
import subprocess
import sys
from pathlib import Path


def read_counts(folder):
    """Yields gcov's record of each source file that has counters."""
    for counts in sorted(folder.glob("*.gcda")):
        report = subprocess.run(
            ["gcov", "--json-format", "--stdout", counts],
            check=True, capture_output=True)
        for file in json.loads(report.stdout)["files"]:
            if file["file"].endswith(".c"):
                yield file


def main(program, percent, *options):
    program = Path(program).resolve()
    objects = program.with_suffix(".p")
    for counts in objects.glob("*.gcda"):
        counts.unlink()

    status = subprocess.run([program, "--gtest_brief=1", *options]).returncode
    total = missed = 0

    for file in read_counts(objects):
        # The compiler ran at the top of the build folder.
        path = (program.parents[2] / file["file"]).resolve()
        text = path.read_text().splitlines()

        for line in file["lines"]:
            total += 1
            # A rule is often the last operand of &&, on a line that did run.
            if line["unexecuted_block"] or not line["count"]:
                missed += 1
                number = line["line_number"]
                print(f"{path.name}:{number}: {text[number - 1].strip()}")

    print(f"{total - missed} of {total} lines of the rules ran in full")
    return status or 100 * (total - missed) < float(percent) * max(total, 1)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) >= 3 else __doc__)
