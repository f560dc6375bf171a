# SPDX-License-Identifier: MIT

"""A small rehearsal, and devices and reports that disagree with it."""

import copy
import getpass
import io
import json
import re
import socket
import unittest
from contextlib import redirect_stdout
from dataclasses import replace
from functools import partial
from unittest import mock

from rehearsal import ROOT, Rehearsal, call

import collect
import report_file
import steps
from benchmarks import BENCHMARKS
from gpu import Failure, Gpu
from privacy import scrub
from probe import Between, bits
from program_probes import CONTROL

SMALL = (r"^(launch|probes)|\.experimental_|^vulkan.*Spills|^kernels\.softmax"
         r"|^pictures.*plain_plain_vert_two_sources|^timing\.l1_latency")


class SmallRehearsal(Rehearsal):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.report = cls.rehearse("--only", "agxc", "--match", SMALL)

    def changed(self, pattern):
        report = copy.deepcopy(self.report)
        report["steps"] = {name: step for name, step in report["steps"].items()
                           if re.match(pattern, name)}
        return report, report["steps"]

    def test_the_simulator_keeps_each_rule_as_its_probe_states_it(self):
        agreed = self.assert_all_is_well(self.report)
        self.assertLessEqual(set(steps.PROBES), set(agreed))
        self.assertEqual({name.partition(".")[0] for name in agreed},
                         set(steps.PART_SECONDS))

    def test_one_wrong_word_in_any_probe_is_caught(self):
        report, results = self.changed("launch|probes|experimental")

        for name, probe in steps.PROBES.items():
            words = [int(word, 16) for word in results[name]["output"].split()]
            at = 4 * (probe.threads - 1)
            bound = probe.expected()[at]
            words[at] = (bits(bound.most + abs(bound.most) * 2 ** -22)
                         if isinstance(bound, Between) else words[at] ^ 1)
            results[name]["output"] = " ".join(f"{word:x}" for word in words)

        said = self.compare(report)
        for name, probe in steps.PROBES.items():
            if probe.cautious:
                self.assertIn("That is false", said["agree"][name])
            else:
                self.assertIn(f"Thread {probe.threads - 1} has",
                              said["DISAGREE"][name])

    def test_wrong_results_failures_and_stale_steps_are_told_apart(self):
        report, results = self.changed(r"kernels|vulkan|timing|probes\.pop")
        sums = results["kernels.softmax.agxc"]["sums"].split()
        results["kernels.softmax.agxc"]["sums"] = " ".join(
            [str(float(sums[0]) * 1.001), *sums[1:]])
        results["probes.popcount"]["version"] = "0"
        results["timing.l1_latency.chain"]["seconds"] = [1, 1]
        results["probes.newer"] = {"status": "ran"}
        results["probes.quad_scan"] = {"status": "started"}
        results["launch.example"] = {"status": "failed", "message": "\x1b[2J"}

        said = self.compare(report)
        self.assertEqual(set(said["DISAGREE"]), {
            "kernels.softmax.agxc", "probes.quad_scan", "launch.example"})
        self.assertEqual(set(said["unknown"]), {
            "probes.popcount", "probes.newer", "timing.l1_latency.chain"})
        self.assertEqual(said["DISAGREE"]["launch.example"], ": failed: ?[2J")

    def test_a_damaged_report_gets_an_error(self):
        text = json.dumps(self.changed(r"probes\.pop|kernels")[0])

        for old, new, message in [
                (text[len(text) // 2:], "", "it is not a report"),
                (text, "[]", "the file is not an object"),
                ('"agxc_report": 1', '"agxc_report": 2', "has format 2"),
                ('"cores": 8', '"cores": "8"', "the device has no int 'cores'"),
                ('"cores": 8', '"cores": 0', "no cores"),
                ('"ran"', '"odd"', "unknown status"),
                ('"output": "', '"output": "x',
                 "probes.popcount has an output"),
                ('"sums": "', '"sums": "x', "sums that are not numbers"),
                ('"trips": 1', '"trips": 0', "no two times")]:
            self.file.write_text(text.replace(old, new))
            with self.assertRaisesRegex(ValueError, message):
                report_file.load(self.file)

        done = call("compare-report", self.folder / "none")
        self.assertEqual((done.returncode, done.stderr), (
            1, f"agxc: {self.folder}/none: No such file or directory\n"))

    def test_a_report_of_the_first_format_still_opens(self):
        stored = json.loads((ROOT / "tests/hardware/report.json").read_text())
        self.assert_all_is_well(stored)


class OtherDevices(Rehearsal):
    def setUp(self):
        self.gpu = Gpu(self.folder, True)

    def collect(self, *run):
        report = report_file.new_report(self.gpu.device, ["agxc"])
        with redirect_stdout(io.StringIO()):
            collect.run_steps(list(run), self.gpu, report, self.file)
        return report

    def step(self, name):
        return next(step for step in steps.all_steps([]) if step.name == name)

    def test_each_timing_parameter_of_another_device_is_found(self):
        values = dict(
            issue_interval=1.5, jump_latency=12, fetch_latency=200,
            code_bytes=8192, access_cost=3, word_cost=2,
            threadgroup_blocking=28,
            threadgroup_drain=21, threadgroup_latency=55, barrier_latency=70,
            l1_latency=90, l2_latency=200, load_latency=700, cores=6,
            max_threads=2048, threadgroup_bytes=40960, l1_bandwidth=40,
            l2_bandwidth=20, memory_bandwidth=14, matrix_overlap=0.6,
            texture_latency=500, texture_cost=9, varying_latency=45)
        self.assertEqual(set(values), set(self.gpu.parameters()))

        said = self.compare(self.rehearse(
            "--only", "agxc", "--match", "^timing",
            *(f"--timing={name}={value}" for name, value in values.items())))
        for name, value in values.items():
            found = float(said["DISAGREE"][f"timing.{name}"].split()[1])
            self.assertAlmostEqual(found / value, 1, delta=0.03, msg=name)

    def test_one_that_claims_soft_faults_and_has_none_is_caught(self):
        self.gpu.device["soft_fault"] = True
        said = self.compare(self.collect(self.step("probes.soft_fault"),
                                         self.step("probes.popcount")))
        self.assertIn("faulted", said["DISAGREE"]["probes.soft_fault"])
        self.assertEqual(set(said["agree"]), {"probes.popcount"})

    def test_a_hang_costs_one_probe(self):
        endless = replace(CONTROL, code="again:; jmp_exec_any again")
        self.gpu.environment["AGXC_VGPU_STEP_LIMIT"] = str(2 ** 60)

        def hang(gpu):
            so_far = report_file.load(self.file)["steps"]
            self.assertEqual(so_far["probes.hang"], {"status": "started"})
            with mock.patch.object(gpu, "patience", 0.05):
                return steps.run_probe(endless, gpu)

        results = self.collect(steps.Step("probes.hang", hang, False),
                               self.step("probes.popcount"))["steps"]
        self.assertEqual(results["probes.hang"],
                         {"status": "hung", "message": "no end after 0.5 s"})
        self.assertTrue(results["probes.popcount"]["holds"])

    def test_a_dead_gpu_ends_the_report_and_a_slow_part_only_itself(self):
        def kill(gpu):
            gpu.environment["AGXC_VGPU_STEP_LIMIT"] = "1"
            raise Failure("dead")

        with mock.patch.dict(steps.PART_SECONDS, launch=0), \
                mock.patch("time.sleep"):
            report = self.collect(
                self.step("launch.launch"), self.step("probes.popcount"),
                steps.Step("probes.kill", kill, False),
                self.step("probes.quad_scan"))

        self.assertEqual([step["status"] for step in report["steps"].values()],
                         ["not run", "ran", "failed", "not run"])
        self.assertFalse(report["complete"])

    def test_the_limits_come_to_under_20_minutes(self):
        # Each part may end in a recovery, and one comes before them all.
        recovery = collect.PROBE_SECONDS + 2 * collect.RECOVERY_TRIES
        self.assertLess(sum(steps.PART_SECONDS.values()) + 30
                        + (len(steps.PART_SECONDS) + 1) * recovery, 20 * 60)

    def test_on_hardware_the_trips_grow_until_a_run_is_long_enough(self):
        self.gpu.device["virtual"] = False
        with mock.patch("gpu.RUN_SECONDS", 2e-5):
            result = self.gpu.time(BENCHMARKS["l1_latency"]["chain"])

        # A trip is 16 loads of about 60 cycles, at 1,278 MHz.
        self.assertEqual(result["trips"], 32)

    def test_the_simulator_stops_the_cautious_probes(self):
        for probe in steps.PROBES.values():
            if probe.cautious:
                with self.assertRaisesRegex(Failure, "device lost"):
                    self.gpu.probe(replace(probe, cautious=False))

    def test_each_experimental_form_has_a_probe_that_uses_it(self):
        table = re.findall(r'\{"(\w+)", AGXC_EXPERIMENT_',
                           (ROOT / "src/compiler/pipeline.c").read_text())
        self.assertEqual(set(table), set(steps.EXPERIMENTAL_KERNELS))
        self.assertEqual(
            {f"experimental.experimental_{name}" for name in table},
            {name for name in steps.PROBES if name.startswith("experimental")})

        unused = replace(steps.PROBES["experimental.experimental_shuffles"],
                         options=("-x", "local_bit47"))
        with self.assertRaisesRegex(Failure, "local_bit47 changes no code"):
            self.gpu.probe(unused)

    def test_nothing_personal_gets_into_the_file(self):
        secrets = ["zoe", "Example", "Zoes-MacBook", "C02XK1ZZJGH5", "thesis",
                   "3f2504e0-4f89-11d3-9a0c-0305e82c3301", "a4:83:e7:00:11:22",
                   getpass.getuser(), str(self.folder)]
        message = ("assertion in /home/Zoe Example/thesis/x.c "
                   f"by zoe ({secrets[7]}) "
                   "on Zoes-MacBook.local, serial C02XK1ZZJGH5, ~/thesis, "
                   + " ".join(secrets[5:]))

        def leak(gpu):
            gpu.execute(["sh", "-c", 'echo "$0" >&2; exit 1', message], {})

        account = {"HOME": "/home/Zoe Example", "USER": "zoe"}
        host = "Zoes-MacBook.local"
        with mock.patch.dict("os.environ", account), \
                mock.patch("socket.gethostname", lambda: host), \
                mock.patch("platform.release", lambda: "6.14.2-zoe+"):
            report = self.collect(steps.Step("probes.leak", leak, False),
                                  self.step("probes.popcount"))
        text = json.dumps(report)

        self.assertRegex(text, "assertion in <path> by <name>.*serial <id>")
        self.assertEqual(report["system"]["kernel"], "6.14.2")
        self.assertEqual([each for each in [*secrets, "/"]
                          if each.lower() in text.lower()], [])

    def test_a_real_message_loses_its_path_and_keeps_its_sense(self):
        broken = partial(steps.run_probe, replace(CONTROL, code="nonsense"))
        report = self.collect(steps.Step("probes.broken", broken, False))
        self.assertRegex(report["steps"]["probes.broken"]["message"],
                         "^<path> .*nonsense")
        self.assertNotIn("/", json.dumps(report))
        self.assertNotIn(socket.gethostname(), scrub(socket.gethostname()))
        self.assertEqual(scrub("../../tests/vulkan/image_test.cpp:9: Failure"),
                         "image_test.cpp:9: Failure")


class WrongCalls(Rehearsal):
    def test_each_is_explained_and_writes_nothing(self):
        for options, status, message in [
                (["--match", "("], 2, "unterminated"),
                (["--match", "nothing"], 2, "no step is left"),
                (["--timing", "cores=1"], 2, "--timing needs --virtual"),
                (["--timing", "cores"], 2, "invalid setting"),
                (["--timing", "x=1"], 1, "has no parameter 'x'"),
                (["-o", self.folder], 2, "is not a file"),
                (["-o", self.folder / "a/b"], 1, "cannot write")]:
            virtual = [] if "needs --virtual" in message else ["--virtual"]
            done = call("hardware-report", *virtual, "-o", self.file, *options)
            self.assertEqual(done.returncode, status, options)
            self.assertIn(message, done.stderr)
            self.assertEqual(list(self.folder.iterdir()), [])


if __name__ == "__main__":
    unittest.main()
