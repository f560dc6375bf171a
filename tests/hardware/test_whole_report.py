# SPDX-License-Identifier: MIT

"""The whole rehearsal, with both back ends."""

import copy
import json
import unittest

from rehearsal import Rehearsal

import steps
from gpu import Gpu


class WholeRehearsal(Rehearsal):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.report = cls.rehearse()

    def test_every_step_runs_and_agrees(self):
        agreed = self.assert_all_is_well(self.report)

        for back_end in "agxc", "upstream":
            self.assertEqual(len([name for name in agreed if name.startswith(
                "kernels.") and name.endswith(back_end)]), 20)
        self.assertNotIn("/", json.dumps(self.report))

    def test_a_ratio_that_the_model_does_not_give_is_caught(self):
        report = copy.deepcopy(self.report)
        report["steps"] = {name: step for name, step in report["steps"].items()
                           if name.startswith(("kernels.blur", "kernels.scan"))}

        # A kernel that is slower with both back ends keeps its ratio.
        for name, step in report["steps"].items():
            if name != "kernels.blur.upstream":
                step["seconds"] = [1.5 * each for each in step["seconds"]]

        self.assertEqual(set(self.compare(report)["DISAGREE"]),
                         {"kernels.blur.agxc"})

    def test_each_back_end_and_form_gives_other_code(self):
        gpu = Gpu(self.folder, True, AGXC_VGPU_SOFT_FAULT="true")
        gpu.prepare_drivers(["upstream", "agxc"], False)

        def code(kernel, back_end):
            gpu.time_kernel(kernel, back_end)
            return (gpu.folder / "profile").read_text().split("\t")[3]

        self.assertNotEqual(code("blur", "agxc"), code("blur", "upstream"))
        for form, kernel in steps.EXPERIMENTAL_KERNELS.items():
            self.assertNotEqual(code(kernel, "agxc"),
                                code(kernel, f"agxc+{form}"), form)


if __name__ == "__main__":
    unittest.main()
