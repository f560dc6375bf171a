# SPDX-License-Identifier: MIT
"""agx_compile on input that is broken, unsupported or past the limits."""

import os
import random
import struct
import unittest

from commands import ADD, KEY, SAXPY, CommandTest, rows, serialize


class Broken(CommandTest):

    def batch(self, variants):
        """Compiles them in one run. Returns the numbers of those refused."""
        for number, contents in enumerate(variants):
            self.write(f'in/{number:04}.nir', contents)
        self.write('in/last.spv', SAXPY.read_bytes())

        result = self.compile('in',
                              '-j2',
                              '--stats=tsv',
                              '--key',
                              KEY,
                              status=1)
        compiled = {row['shader'] for row in rows(result.out)}
        self.assertIn('in/last', compiled)

        refused = [
            number for number in range(len(variants))
            if f'in/{number:04}' not in compiled
        ]
        for number in refused:
            self.assertRegex(result.err, rf'in/{number:04}.nir.*: error: \w')
        return refused

    def test_every_truncation_is_refused(self):
        variants = [
            whole[:size] for whole in (serialize(ADD), serialize(ADD, 'stored'),
                                       SAXPY.read_bytes())
            for size in [*range(0, len(whole), 12),
                         len(whole) - 1]
        ]
        self.assertEqual(self.batch(variants), list(range(len(variants))))

    def test_corruption_never_stops_a_batch(self):
        generator = random.Random(1)
        variants = []
        for whole in [serialize(ADD), SAXPY.read_bytes()] * 40:
            changed = bytearray(whole)
            for _ in range(3):
                changed[generator.randrange(
                    len(whole))] = generator.randrange(256)
            variants.append(changed)
        self.assertTrue(self.batch(variants))

    def test_messages_name_the_place_and_the_cause(self):
        dump, spirv = serialize(ADD), SAXPY.read_bytes()
        for contents, message in (
            (dump[:-40],
             f'byte {len(dump) - 40}: the serialized NIR ends early'),
            (dump + bytes(8),
             f'before byte {len(dump)}: the serialized NIR is corrupt'),
            (spirv[:20] + bytes(4) + spirv[24:],
             'byte 20: SpvOpNop: its length is 0'),
            (spirv[:-4], 'the module ends early'),
            (ADD.replace('iadd %7, %8', 'iadd %7, %6'), 'bad:23:'),
            (ADD.encode('utf-16'), 'save it as UTF-8'),
            ('#version 450\nnonsense', 'glslangValidator failed'),
            ('', 'the input is empty'),
            ('hello', 'not SPIR-V, serialized NIR'),
        ):
            self.assertIn(
                message,
                self.compile(self.write('bad', contents), status=1).err)

        self.assertIn('missing: error: No such file',
                      self.compile('missing', status=1).err)
        os.mkdir(self.folder / 'empty')
        self.assertIn('no shaders', self.compile('empty', status=1).err)

    def test_invalid_spirv_names_the_instruction(self):
        result = self.compile(self.spirv('', '%x = OpIAdd %uint %void %void'),
                              status=1)
        self.assertRegex(result.err,
                         r'module.spv: error: byte \d+: SpvOpIAdd: invalid')

    def test_spirv_that_makes_invalid_nir(self):
        self.spirv(
            '%one = OpConstant %uint 1', '''%x = OpIAdd %uint %one %true
                      %y = OpSelect %uint %x %one %one''')
        self.assertIn('invalid', self.compile('module.spv', status=1).err)


class Unsupported(CommandTest):

    def test_features(self):
        buffer = 'layout(binding = 0) buffer B { %s x; };'
        for source, message in (
            (buffer % 'double' + 'void main() { x *= x; }', '64-bit floats'),
            ('#extension GL_EXT_shader_atomic_int64 : require\n'
             '#extension GL_ARB_gpu_shader_int64 : require\n' +
             buffer % 'int64_t' + 'void main() { atomicAdd(x, 1l); }',
             '32-bit atomics'),
            ('layout(local_size_x = 64, local_size_y = 64) in; void main() {}',
             '1 to 1024 threads'),
        ):
            self.assertIn(message,
                          self.compile(self.glsl(source), status=1).err)

    def test_what_needs_a_driver_that_is_not_there(self):
        image = ('layout(binding = 0, r32f) uniform image1D i;'
                 'layout(constant_id = 0) const bool writes = true;'
                 'void main() { if (writes) imageStore(i, 0, vec4(1)); }')
        bare = {name: value for name, value in os.environ.items()
                if not name.startswith('AGXC_DRIVER')}

        for source, stage in ('void main() {}', 'frag'), (image, 'comp'):
            self.assertRegex(
                self.compile(self.glsl(source, stage), env=bare, status=1).err,
                '^shader.spv: error: .* run: scripts/install --driver /')

        self.compile('shader.spv', '--spec=0=false', env=bare)
        self.assertIn(
            'AGXC_DRIVER names ., which has no Honeykrisp',
            self.compile('shader.spv', env=dict(bare, AGXC_DRIVER='.'),
                         status=1).err)
        self.assertIn(
            'Fragment is not supported',
            self.simulate(self.glsl('void main() {}', 'frag'), '--groups=1',
                          status=1).err)

    def test_driver_options_that_are_misspelled(self):
        for option in ('--part=body', '--blend=one', '--blend=one,two',
                       '--blend=' + 'one,one,add,' * 2 + 'one',
                       '--color-format=rgba8', '--color-format=' +
                       ','.join(['r8_unorm'] * 9), '--attribute=0',
                       '--attribute=32=r8_unorm', '--attribute=0=r8_unorm:4:x',
                       '--descriptor=0', '--descriptor=0=sampler:0',
                       '--descriptor=a.0=sampler', '--topology=quads'):
            self.compile(SAXPY, option, status=2)

    def test_options_that_do_not_fit_the_module(self):
        self.glsl('layout(constant_id = 3) const uint n = 1; shared uint s[n];'
                  'void main() { atomicAdd(s[0], n); }')
        for option, message in (('--spec=4=1', 'the module has 3 (n)'),
                                ('--spec=3=1.5', '32-bit integer'),
                                ('--spec=n=4294967296', '32-bit integer'),
                                ('--spec=n=10000',
                                 'limit of 32768 bytes of shared'),
                                ('--entry=other', 'the module has: main'),
                                ('--local=2',
                                 'fixes its workgroup size at 1,1,1')):
            self.assertIn(message,
                          self.compile('shader.spv', option, status=1).err)


class Limits(CommandTest):

    def refused(self, name, message):
        self.assertIn(message, self.compile(name, status=1).err)

    def test_sizes_of_files(self):
        for start, mebibytes in ((b'', 256), (SAXPY.read_bytes(), 16),
                                 (serialize(ADD), 8)):
            self.write('large', start)
            os.truncate(self.folder / 'large', (mebibytes << 20) + 4)
            self.refused('large', f'limit of {mebibytes} MiB')

    def test_spirv_ids(self):
        spirv = SAXPY.read_bytes()
        self.refused(
            self.write('ids',
                       spirv[:12] + struct.pack('<I', 1 << 31) + spirv[16:]),
            'limit of 1048576 ids')

    def test_variables(self):
        self.refused(
            self.glsl('layout(binding = 0) buffer B { uint x; };'
                      'void main() { uint a[65536][65536]; x = a[x][x]; }'),
            'limit of 65536 bytes of private memory')

    def test_resources_of_a_dump(self):
        for header, message in (
            ('workgroup_size: 32, 33, 1', '1 to 1024 threads'),
            ('shared_size: 32769', 'shared memory are more than the limit'),
            ('scratch: 65537', 'private memory are more than the limit'),
        ):
            text = ADD.replace('workgroup_size: 32, 1, 1', header)
            self.refused(self.write('text', text), message)
            self.refused(self.write('serialized', serialize(text)), message)

    def test_time(self):
        result = self.compile('--check',
                              '--seeds=1000000',
                              '--timeout=1',
                              SAXPY,
                              status=1)
        self.assertIn('time limit of 1 s', result.err)


if __name__ == '__main__':
    unittest.main()
