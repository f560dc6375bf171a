# SPDX-License-Identifier: MIT
"""What the commands say when something other than the input stops a worker."""

import os
import resource
import select
import signal
import subprocess
import time
import unittest
from pathlib import Path

from commands import BUILD, SANITIZED, SAXPY, CommandTest

COMPILE = BUILD / 'src/tools/agx_compile'
ENDLESS = [COMPILE, '--check', '--seeds=1000000', SAXPY]

needs_real_limits = unittest.skipIf('QEMU_LD_PREFIX' in os.environ,
                                    'qemu itself would meet the limit')


class Kills(CommandTest):

    def start(self):
        """Returns a command that runs for minutes, and its worker's pidfd."""
        parent = subprocess.Popen(ENDLESS, stderr=subprocess.PIPE, text=True)
        self.addCleanup(parent.communicate)
        self.addCleanup(parent.kill)

        while parent.poll() is None:
            for status in Path('/proc').glob('[0-9]*/status'):
                try:
                    if f'\nPPid:\t{parent.pid}\n' in status.read_text():
                        worker = os.pidfd_open(int(status.parent.name))
                        self.addCleanup(os.close, worker)
                        return parent, worker
                except OSError:
                    continue
            time.sleep(0.01)
        self.fail('the command started no worker')

    def test_a_worker_ends_with_its_parent(self):
        parent, worker = self.start()
        parent.kill()

        if not select.select([worker], [], [], 60)[0]:
            signal.pidfd_send_signal(worker, signal.SIGKILL)
            self.fail('the worker runs on')

    def test_a_kill_is_no_fault_of_the_input(self):
        for number in signal.SIGKILL, signal.SIGTERM:
            parent, worker = self.start()
            signal.pidfd_send_signal(worker, number)
            error = parent.stderr.read()

            self.assertEqual(parent.wait(), 1)
            self.assertIn(f'killed by signal {int(number)}', error)
            self.assertNotIn('input', error)


class Limits(CommandTest):

    def limited(self, command, limit, soft, hard=None):
        return self.execute(
            command,
            status=None,
            preexec_fn=lambda: resource.setrlimit(limit, (soft, hard or soft)))

    def test_processor_time(self):
        for hard in 1, 100:
            result = self.limited(ENDLESS, resource.RLIMIT_CPU, 1, hard)
            self.assertEqual(result.returncode, 1)
            self.assertIn('limit on processor time', result.err)

    def test_file_size(self):
        result = self.limited([COMPILE, SAXPY], resource.RLIMIT_FSIZE, 16)
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.err, 'limit on file size|File too large')

    def squeeze(self, shader, limit, start, factor, message):
        """Lowers a limit until the shader fails, which must name the limit."""
        value = start
        while not (result := self.limited([COMPILE, shader], limit,
                                          int(value))).returncode:
            value *= factor

        self.assertEqual(result.returncode, 1, result.err)
        self.assertIn(message, result.err)

    @needs_real_limits
    @unittest.skipIf(SANITIZED, 'a sanitizer needs terabytes of address space')
    def test_memory(self):
        shader = self.glsl('layout(binding = 0) buffer B { uint x[]; };'
                           'void main() {' +
                           'x[x[1]] += x[x[2]];' * 3000 + '}')
        self.squeeze(shader, resource.RLIMIT_AS, 64 << 20, 0.75,
                     "out of memory at the system's limit")

    @needs_real_limits
    def test_stack(self):
        """Loops around a barrier are not flattened, so passes recurse."""
        shader = self.glsl('layout(local_size_x = 64) in;'
                           'layout(binding = 0) buffer B { uint x[]; };'
                           'void main() {' + 'while (x[x[1]]++ > 1) {' * 200 +
                           'barrier();' + '}' * 200 + '}')
        self.squeeze(shader, resource.RLIMIT_STACK, 512 << 10, 0.7,
                     "out of stack at the system's limit")


if __name__ == '__main__':
    unittest.main()
