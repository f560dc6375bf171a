# SPDX-License-Identifier: MIT
"""Shaders that agx_compile sends through Honeykrisp.

These need the driver, so .ci/checks/pipelines runs them.
"""

import json
import os
import re
import struct
import sys
import unittest
from pathlib import Path
from xml.etree import ElementTree

from commands import SAXPY, SOURCE, CommandTest, rows

sys.path.insert(0, str(SOURCE / 'scripts/drivers'))
import workloads  # noqa: E402

VERTEX = '''#version 450
layout(location = 0) in vec3 position;
layout(location = 0) out vec2 uv;
layout(location = 1) out float unread;
void main() {
   uv = position.xy;
   unread = exp2(position.z);
   gl_Position = vec4(position, 1);
}'''

FRAGMENT = '''#version 450
layout(constant_id = 4) const int count = 2;
layout(binding = 0) uniform sampler2D maps[count + 1];
layout(binding = 1) uniform Tint { vec4 tint[64]; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
void main() {
   colour = texture(maps[count], uv) * tint[int(uv.x)] / uv.y;
}'''

# The layout of tests/driver/vulkan/device.c
LAYOUT = [
    f'--descriptor={binding}={kind}' for binding, kind in enumerate([
        'uniform_buffer', 'storage_buffer', 'combined_image_sampler:16',
        'storage_image:8', 'uniform_texel_buffer', 'storage_texel_buffer'
    ])
]


class RealPipelines(CommandTest):
    """Another program has the driver print its code, through the loader."""

    @classmethod
    def setUpClass(cls):
        cls.built = workloads.build_vulkan('one_pipeline',
                                           SOURCE / 'build/pipelines')
        registry = ElementTree.parse(
            Path(os.environ['AGXC_MESA_SOURCE'], 'src/vulkan/registry/vk.xml'))
        cls.names = {(group.get('name'), item.get('value')): item.get('name')
                     for group in registry.iter('enums') for item in group}

    def options_for(self, state):

        def name(enum, value):
            return self.names['Vk' + enum, str(value)]

        yield from LAYOUT
        yield f'--samples={state["samples"]}'
        yield f'--view-mask={state["view_mask"]}'
        yield '--topology=' + name('PrimitiveTopology', state['topology'])
        yield from ('--' + flag.replace('_', '-')
                    for flag in ('sample_shading', 'alpha_to_coverage')
                    if state[flag])
        yield from ('--color-format=' + name('Format', form)
                    for form in state['formats'])
        yield from (f'--attribute={at}={name("Format", form)}:{stride}' +
                    ':instance' * rate
                    for at, (form, stride, rate)
                    in enumerate(state['attributes']))
        if state['blends']:
            yield '--blend=' + ','.join(
                map(name, ['BlendFactor', 'BlendFactor', 'BlendOp'] * 2,
                    state['blend']))

    def from_the_driver(self, mode, seed, files):
        """Its state, and the preamble and main program of each shader."""
        result = self.execute(
            [SOURCE / 'scripts/mesa-driver', '--noop', 'run',
             self.built / 'one_pipeline', mode, str(seed), *files],
            env=dict(os.environ, AGX_MESA_DEBUG='shaders,internal'))

        def code(listing):
            return bytes.fromhex(''.join(
                re.findall(r'; +[0-9a-f]+: ([0-9a-f]+)$', listing, re.M)))

        return json.loads(result.err), {
            (code(preamble), code(main))
            for preamble, main in re.findall(
                r'(?:^; preamble\n((?:[ L].*\n)*))?^; main\n((?:[ L].*\n)*)',
                result.out, re.M)
        }

    def parts_that_differ(self, theirs, *arguments):
        table = self.compile(*arguments, '--part=all', '--stats=tsv', '-o',
                             'out/').out
        differ = set()

        for row in rows(table):
            name = row['shader'].split('/')[-1]
            binary = self.read(f'out/{name.replace("#", ".")}.bin')
            main = binary[int(row['main_offset']):][:int(row['main_size'])]
            preamble = binary[int(row['preamble_offset']):]

            if not any(main == other and preamble.startswith(before) and
                       bool(before) == (row['has_preamble'] == '1')
                       for before, other in theirs):
                differ.add(name)

        return differ, len(rows(table))

    def test_every_part_has_the_bytes_of_a_programs_pipeline(self):
        # images.comp goes past what the driver offers, so it is refused.
        cases = [(mode, names.split()) for names in workloads.VULKAN_PIPELINES
                 for mode in ('plain', 'robust')
                 if names not in ('', 'images.comp')]
        parts = 0

        for seed, (mode, names) in enumerate(cases):
            with self.subTest(mode=mode, names=names):
                files = [self.built / f'{name}.spv' for name in names]
                state, theirs = self.from_the_driver(mode, seed, files)
                differ, count = self.parts_that_differ(
                    theirs, *files, *self.options_for(state),
                    *['--robustness=2'] * (mode == 'robust'))

                self.assertEqual(differ, set())
                self.assertGreaterEqual(count, len(files))
                parts += count

        print(f'{len(cases)} pipelines, {parts} programs', file=sys.stderr)

    def test_other_state_gives_other_bytes(self):
        files = [self.built / name
                 for name in ('skinned.vert.spv', 'lit.frag.spv')]
        state, theirs = self.from_the_driver('plain', 1, files)

        for option, expected in (
            ('--attribute=0=r8_unorm', 'skinned.vert'),
            ('--blend=dst_color,src_color,reverse_subtract', 'lit.frag#epilog'),
            ('--descriptor=0=uniform_buffer:9', 'lit.frag'),
            ('--no-link', 'lit.frag'),
            ('--robustness=2', 'skinned.vert'),
            ('--custom-border-colors', 'lit.frag'),
        ):
            self.assertIn(
                expected,
                self.parts_that_differ(theirs, *files, *self.options_for(state),
                                       option)[0], option)


class Stages(CommandTest):

    def setUp(self):
        super().setUp()
        self.write('a.vert', VERTEX)
        self.write('a.frag', FRAGMENT)
        self.shaders = SOURCE / 'tests/driver/vulkan/shaders'

    def shown(self, *arguments):
        return [
            row['shader'].split('/')[-1]
            for row in rows(self.compile('--stats=tsv', *arguments).out)
        ]

    def test_each_stage_alone_shows_only_its_own_code(self):
        for name in ('plain.vert', 'patch.tesc', 'patch.tese', 'textures.frag'):
            self.assertEqual(self.shown(self.shaders / name), [name])

        self.assertEqual(self.shown(SOURCE / 'examples/blur.comp'), ['blur'])
        self.assertEqual(self.shown(self.shaders / 'fur.geom'),
                         ['fur.geom#count', 'fur.geom', 'fur.geom#raster'])

    def test_parts(self):
        self.assertEqual(self.shown('a.frag', '--blend=alpha'),
                         ['a.frag', 'a.frag#epilog'])
        self.assertEqual(self.shown('a.vert', '--dynamic-vertex-input'),
                         ['a.vert#prolog', 'a.vert'])
        self.assertIn('st_tile',
                      self.compile('-S', 'a.frag', '--part=epilog').out)
        self.assertIn(
            'choose one with --part',
            self.compile('a.frag', '--samples=4', '-o', 'x', status=1).err)
        self.assertEqual(self.files(), ['a.frag', 'a.vert'])

    def test_linking_removes_an_output_that_nothing_reads(self):
        self.assertNotIn('exp2', self.compile('-S', 'a.frag', 'a.vert').out)

        for arguments in (['a.vert'], ['a.vert', 'a.frag', '--no-link'],
                          ['a.vert', 'a.frag', self.write('b.frag', FRAGMENT)]):
            self.assertIn('exp2', self.compile('-S', *arguments).out)

        self.write('c.frag', FRAGMENT.replace('0) in', '5) in'))
        self.assertIn('c.frag: warning: a.vert has no output for its input at '
                      'location 5', self.compile('a.vert', 'c.frag').err)

    def test_a_module_of_several_stages(self):
        self.write('a.comp', '#version 450\nvoid main() {}')
        for stage in 'vert', 'frag', 'comp':
            self.execute(['glslangValidator', '-V', 'a.' + stage, '-e', stage,
                          '--source-entrypoint', 'main', '-o', stage + '.spv'])
        self.execute(['spirv-link', 'vert.spv', 'frag.spv', 'comp.spv', '-o',
                      'all.spv'])

        self.assertIn('it has other stages', self.compile('all.spv').err)
        self.assertEqual(self.shown('all.spv', '--driver'),
                         ['all#vert', 'all#frag', 'all#comp'])
        self.assertEqual(self.binary('all.spv', '--entry=frag'),
                         self.binary('frag.spv'))

    def test_hlsl_declares_a_combined_sampler_in_halves(self):
        self.write(
            'a.hlsl', 'Texture2D map : register(t1);'
            'SamplerState how : register(s1);'
            'float4 main(float2 uv : TEXCOORD0) : SV_TARGET'
            '{ return map.Sample(how, uv); }')
        self.execute(['glslangValidator', '-V', '-D', '-S', 'frag', '-e',
                      'main', 'a.hlsl', '-o', 'hlsl.spv'])
        self.assertEqual(
            self.binary('hlsl.spv'),
            self.binary('hlsl.spv', '--descriptor=1=combined_image_sampler'))

    def test_a_specialization_constant_sizes_the_layout(self):
        self.write('b.frag', FRAGMENT.replace('count = 2', 'count = 6'))
        self.assertEqual(self.binary('a.frag', '--spec=count=1', '--spec=4=6'),
                         self.binary('b.frag'))
        self.assertNotEqual(self.binary('a.frag'), self.binary('b.frag'))
        self.compile('a.vert', 'a.frag', '--spec=4=6')

    def test_options_that_the_driver_must_hear_of(self):
        plain = self.binary('a.frag')
        self.assertNotEqual(self.binary('a.frag', '--precise-math'), plain)
        self.assertNotEqual(self.binary(SAXPY, '--driver'), self.binary(SAXPY))

        # With soft faults, the driver checks a load's result, not its address.
        for value in 0, 1:
            nir = self.compile('a.frag', '--robustness=2',
                               '--print-before=lower',
                               f'--key=dev.soft_fault={value}').out
            self.assertIn('@load_global_constant', nir)
            self.assertEqual('umin' in nir and '@load_global ' in nir,
                             not value)

    def test_the_listing_has_source_lines_and_the_same_bytes(self):
        listing = self.compile('--listing', 'a.frag', '-o', 'listed').out
        self.assertIn('a.frag:8: colour = texture(', listing)
        self.assertEqual(self.read('listed'), self.binary('a.frag'))
        self.assertIn('a.frag: pass', self.compile('--check', 'a.frag').out)

    def test_a_lacking_feature_is_named(self):
        for stage, source, message in (
            ('rgen', '#extension GL_EXT_ray_tracing : require\nvoid main() {}',
             'lacks rayTracingPipeline'),
            ('mesh', '#extension GL_EXT_mesh_shader : require\n'
             'layout(points, max_vertices = 1, max_primitives = 1) out;'
             'void main() {}', 'lacks VK_EXT_mesh_shader'),
            ('vert', 'layout(location = 0) in double x;'
             'void main() { gl_Position = vec4(x * x); }',
             'lacks shaderFloat64'),
            ('vert', 'layout(location = 20) in vec4 x;'
             'void main() { gl_Position = x; }',
             'maxVertexInputAttributes is 16'),
            ('vert', 'layout(push_constant) uniform P { float a; mat4 m[4]; };'
             'void main() { gl_Position = m[3][0]; }',
             'maxPushConstantsSize is 256, and this needs 272'),
            ('vert', 'layout(set = 8, binding = 0) uniform U { vec4 x; };'
             'void main() { gl_Position = x; }', 'maxBoundDescriptorSets is 8'),
        ):
            name = self.write('b.' + stage, '#version 460\n' + source)
            self.assertRegex(self.compile(name, status=1).err,
                             f'^{name}: error: Honeykrisp.*{message}')

    def test_state_that_does_not_fit(self):
        for option, status, message in (
            ('--samples=8', 1, 'lacks rendering with 8 samples'),
            ('--color-format=bc7_unorm_block', 1, 'cannot render to'),
            ('--color-format=r8_uint', 1,
             'a.frag: error: location 0 holds floats'),
            ('--attribute=0=r64_sfloat', 1, 'lacks the vertex format'),
            ('--stride=4000', 1, 'maxVertexInputBindingStride'),
            ('--topology=patch_list', 1, 'patches need'),
            ('--descriptor=1=sampler', 1, 'both sampler and uniform_buffer'),
            ('--descriptor=0=combined_image_sampler', 1, 'has 3 descriptors'),
            ('--spec=9=1', 1, "no specialization constant '9'"),
            (self.shaders / 'patch.tese', 1, 'a tessellation stage is missing'),
        ):
            self.assertIn(
                message,
                self.compile('a.vert', 'a.frag', option, status=status).err)

    def test_corrupt_modules_give_errors_and_leave_nothing(self):
        self.execute(['glslangValidator', '-V', 'a.frag', '-o', 'good'])
        words = list(struct.unpack(f'<{len(self.read("good")) // 4}I',
                                   self.read('good')))

        for at in range(5, len(words), 7):
            changed = words[:at] + [words[at] ^ 5] + words[at + 1:]
            self.write(f'bad/{at}.spv',
                       struct.pack(f'<{len(words)}I', *changed))

        (self.folder / 'tmp').mkdir()
        result = self.compile('bad', status=1,
                              env=dict(os.environ, TMPDIR=self.folder / 'tmp'))
        answered = re.findall(r'^bad/(\d+)(?: - FS|\.spv: error)',
                              result.out + result.err, re.M)

        self.assertEqual(sorted(map(int, answered)),
                         list(range(5, len(words), 7)))
        self.assertIn('the driver cannot compile it: SPIR-V offset', result.err)
        self.assertEqual(list((self.folder / 'tmp').iterdir()), [])


if __name__ == '__main__':
    unittest.main()
