# SPDX-License-Identifier: MIT
"""vload, vstore and the SPMD intrinsics from OpenCL C, through Clang."""

import os
import random
import re
import shutil
import struct
import unittest
from collections import Counter
from pathlib import Path

from commands import CommandTest

INCLUDE = Path(os.environ['AGXC_SOURCE']) / 'include'
SPMD_SOURCE = Path(__file__).with_name('spmd.cl').read_text()

# The built-in kernels' source, had they been written in OpenCL C
TWIN = '''
kernel __attribute__((reqd_work_group_size(32, 1, 1))) void
twin_{name}(global char *dst, ulong dst_offset, global char *src,
            ulong src_offset, uint count)
{{
   size_t i = get_global_id(0);
   global {to} *to = (global {to} *)((ulong)dst + dst_offset);
   global {source} *from = (global {source} *)((ulong)src + src_offset);

   if ((uint)i < count)
      {statement};
}}
'''


def write_twin(name):
    plain = re.fullmatch(r'(v(?:load|store)(\d+))_(\w+)', name)
    if plain:
        function, width, scalar = plain.groups()
        pointee = scalar
    else:
        function, width, scalar = re.fullmatch(
            r'(v[a-z]+_half(\d*)(?:_rt.)?)_?(\w*)', name).groups()
        pointee, scalar = 'half', scalar or 'float'

    if name.startswith('vload'):
        return TWIN.format(name=name, to=scalar + width, source=pointee,
                           statement=f'to[i] = {function}(i, from)')
    return TWIN.format(name=name, to=pointee, source=scalar + width,
                       statement=f'{function}(from[i], i, to)')


def unpack(code, data):
    return [value for value, in struct.iter_unpack(code, data)]


@unittest.skipUnless(shutil.which('clang-15') and
                     shutil.which('llvm-spirv-15'),
                     'needs clang-15 and llvm-spirv-15')
class OpenCLTest(CommandTest):
    def build(self, source, *flags):
        (self.folder / 'a.cl').write_text(source)
        self.call('clang-15', '-cl-std=CL2.0', '-target', 'spir64', '-O2',
                  '-emit-llvm', '-Xclang', '-no-opaque-pointers', '-Xclang',
                  '-finclude-default-header', '-Wall', '-Werror', '-I',
                  INCLUDE, *flags, '-c', 'a.cl')
        self.call('llvm-spirv-15', 'a.bc', '-o', 'a.spv')

    def count_opcodes(self, *args):
        lines = self.compile(*args, '-S').splitlines()
        return Counter(line.split()[0] for line in lines
                       if line.startswith(' '))

    def check_twins(self, step):
        # OpenCL C has no scalar vloada_half or vstorea_half.
        names = [name for name in self.compile('--list-builtins').split()
                 if re.match(r'v(?!\w+a_half(_|$))', name)][::step]
        data = random.Random(1).randbytes(32 * 128)
        arguments = [bytes(len(data)), 'u64:0', data, 'u64:0', 'u32:32']

        for start in range(0, len(names), 16):
            batch = names[start:start + 16]
            self.build('#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n' +
                       ''.join(map(write_twin, batch)))

            for name in batch:
                with self.subTest(name):
                    self.check_twin(name, arguments)

    def check_twin(self, name, arguments):
        entry = ['--entry', f'twin_{name}']

        # Clang itself moves an array's three elements as four.
        if '3' not in name:
            self.assertEqual(self.count_opcodes('a.spv', *entry),
                             self.count_opcodes('--builtin', name))
        if not re.match('vload.*3', name):
            self.assertEqual(self.launch('a.spv', arguments, *entry),
                             self.launch(name, arguments))


class Long(OpenCLTest):
    def test_every_form_gets_the_builtins_code(self):
        self.check_twins(1)


class Default(OpenCLTest):
    def test_some_forms_get_the_builtins_code(self):
        self.check_twins(17)

    def test_vector_intrinsics(self):
        data = random.Random(2).randbytes(64 * 16)
        vectors = list(struct.iter_unpack('4I', data))
        pairs = list(zip(vectors[:32], vectors[32:]))
        ballot = sum((a[0] < b[0]) << i for i, (a, b) in enumerate(pairs))
        expected, expected_masked = [], []

        for lane, (a, b) in enumerate(pairs):
            expected += [a[lane] if lane < 4 else 0,
                         data[16 * lane + lane // 2],
                         sum((a[i] < b[i]) << i for i in range(4)), ballot]
            expected += [b[0] if i == lane % 4 else a[i] for i in range(4)]
            expected += map(min, a, b)
            expected += [(a + b)[index % 8] for index in b]
            expected_masked += [x if x < y else 0 for x, y in zip(a, b)]

        for level in '-O0', '-O2':
            self.build(SPMD_SOURCE, level)
            out, _, masked = self.launch(
                'a.spv', [bytes(32 * 64), data, bytes(32 * 16)],
                '--entry', 'vectors')
            self.assertEqual(unpack('I', out), expected)
            self.assertEqual(unpack('I', masked), expected_masked)

    def test_atomics(self):
        for level in '-O0', '-O2':
            self.build(SPMD_SOURCE, level)
            words, floats, narrow = self.launch(
                'a.spv', [bytes(28), bytes(8), bytes(4)], '--entry', 'atomics')
            self.assertEqual(unpack('i', words), [240, -26, -1, 0, 7, -1, 256])
            self.assertEqual(unpack('f', floats), [496, 15.5])
            self.assertEqual(list(narrow),
                             [1100 % 256, 1100 % 256, 1000 % 256, 0])

    def test_every_address_space(self):
        # Between 1,024 and 2,048, the halves are the integers.
        values = struct.pack('256f', *(1024.75 + i for i in range(256)))

        for level in '-O0', '-O2':
            self.build(SPMD_SOURCE, level)
            out, _ = self.launch('a.spv', [bytes(32 * 6), values, 'u32:1'],
                                 '--entry', 'spaces')
            self.assertEqual(unpack('e', out),
                             [1024 + 8 * lane + i
                              for lane in range(32) for i in (4, 5, 6)])

    def test_header_suits_every_version_of_opencl_c(self):
        for version in '1.2', '3.0':
            self.build('#include <agxc/spmd.h>\n'
                       'kernel void k(global float *p)\n'
                       '{ agxc_spmd_atomic_fsub_relaxed(p, 1.5f); }',
                       f'-cl-std=CL{version}')
            out, = self.launch('a.spv', [bytes(4)], '--local', '8')
            self.assertEqual(unpack('f', out), [-12])

    def test_unknown_names_and_orderings_are_errors(self):
        for name, cause in [('atomic_add_lazy', 'memory ordering "lazy"'),
                            ('atomic_mul_relaxed', 'no such SPMD intrinsic')]:
            self.build(f'int agxc_spmd_{name}(global int *, int);\n'
                       f'kernel void k(global int *p)\n'
                       f'{{ agxc_spmd_{name}(p, 1); }}')
            error = self.compile('a.spv', status=1)
            for part in 'a.spv', f'agxc_spmd_{name}', cause:
                self.assertIn(part, error)


if __name__ == '__main__':
    unittest.main()
