# SPDX-License-Identifier: MIT
"""Images and samplers in agx_run.

The expected values are worked out from the Vulkan and OpenCL specifications.
"""

import ast
import struct
import unittest

from commands import SOURCE, CommandTest, needs_clang

OUT = 'layout(binding = 9) buffer Out { float o[]; };'
RAMP = '--value=0=f32:0..7', '--image=0=r32f:4x2'


def array(descr, shape, data):
    header = repr({'descr': descr, 'fortran_order': False, 'shape': shape})
    return (b'\x93NUMPY\1\0' + struct.pack('<H', len(header)) +
            header.encode() + data)


class Images(CommandTest):

    def kernel(self, declarations, body, *options, **more):
        self.write(
            'a.comp', f'#version 450\n{declarations}\n{OUT}\n'
            f'void main() {{ uint i = gl_GlobalInvocationID.x; {body} }}')
        return self.simulate('a.comp', '--validate', *options, **more)

    def gives(self, declarations, expressions, expected, *options):
        self.kernel(
            declarations,
            ''.join(f'o[{n}] = float({text});'
                    for n, text in enumerate(expressions)), *options,
            '--groups=1', f'--value=9=f32:0*{len(expected)}',
            '--expect=9=f32:' + ','.join(map(str, expected)), '--atol=1e-6')

    def test_the_example_blurs_an_array(self):
        width, height = 37, 21
        pixels = bytes((i * 29 + i // 5) % 64 * 4
                       for i in range(width * height * 4))

        def at(x, y, c):
            return pixels[(min(y, height - 1) * width + min(x, width - 1)) * 4 +
                          c]

        blurred = bytes(
            sum(at(x + a, y + b, c) for a in (0, 1) for b in (0, 1)) // 4
            for y in range(height) for x in range(width) for c in range(4))

        self.write('in.npy', array('|u1', (height, width, 4), pixels))
        result = self.simulate(SOURCE / 'examples/blur.comp', '--groups=5,3',
                               '--image=source=in.npy',
                               '--sampler=source=linear',
                               f'--image=target={width}x{height}',
                               '--save=target=out.npy', '--profile', '--races')
        saved = self.read('out.npy')
        header = ast.literal_eval(saved[10:saved.index(b'\n')].decode())

        self.assertEqual((header['descr'], header['shape']),
                         ('|u1', (height, width, 4)))
        self.assertEqual(saved[-len(blurred):], blurred)
        self.assertIn('blur.comp:', result.out)

    def test_filters_and_wraps(self):
        places = '1.0, 0.5', '5.5, 0.5', '-0.5, 1.5', '2.25, 1.0'

        for sampler, expected in (
            ('nearest', [1, 3, 4, 6]),
            ('linear', [0.5, 3, 4, 3.75]),
            ('linear,repeat', [0.5, 1, 7, 3.75]),
            ('linear,mirror', [0.5, 2, 4, 3.75]),
            ('linear,border', [0.5, 0, 0, 3.75]),
        ):
            self.gives('layout(binding = 0) uniform sampler2D t;',
                       [f'texture(t, vec2({p}) / vec2(4, 2)).x'
                        for p in places],
                       expected, *RAMP, '--sampler=t=' + sampler)

    def test_fetches_offsets_gathers_and_missing_channels(self):
        self.gives('layout(binding = 0) uniform sampler2D t;', [
            'texelFetch(t, ivec2(2, 1), 0).x',
            'texelFetch(t, ivec2(4, 1), 0).x',
            'texelFetchOffset(t, ivec2(3, 0), 0, ivec2(-2, 1)).x',
            'textureLodOffset(t, vec2(0.9), 0, ivec2(-1, -1)).x',
            'dot(textureGather(t, vec2(0.5)), vec4(1000, 100, 10, 1))',
            'textureProj(t, vec3(1.2, 1.5, 2)).x',
            'texelFetch(t, ivec2(1), 0).y', 'texelFetch(t, ivec2(1), 0).w'
        ], [6, 0, 5, 2, 5621, 6, 0, 1], *RAMP)

    def test_mipmaps(self):
        self.gives('layout(binding = 0) uniform sampler2D t;', [
            'textureQueryLevels(t)', 'textureSize(t, 1).x',
            'textureSize(t, 2).y', 'texelFetch(t, ivec2(1, 0), 1).x',
            'textureLod(t, vec2(0), 2).x', 'textureLod(t, vec2(0), 0.5).x',
            'textureGrad(t, vec2(0), vec2(0.5, 0), vec2(0)).x'
        ], [3, 2, 1, 4.5, 3.5, 1.25, 2.5], *RAMP, '--image=0=mipmaps',
                   '--sampler=0=linear')

    def test_each_dimension(self):
        for kind, size, count, expressions, expected in (
            ('1D', '8', 8, ['texture(t, 0.7).x', 'textureSize(t, 0)',
                            'textureGrad(t, 0.3, 0.1, 0.1).x'], [5, 8, 2]),
            ('1DArray', '4x2', 8,
             ['texture(t, vec2(0.3, 0.7)).x', 'textureSize(t, 0).y',
              'texelFetch(t, ivec2(2, 1), 0).x'], [5, 2, 6]),
            ('2DArray', '2x2x3', 12,
             [f'texture(t, vec3(0.7, 0.2, {layer})).x'
              for layer in (-4, 0.5, 1.5, 9)] + ['textureSize(t, 0).z'],
             [1, 1, 9, 9, 3]),
            ('3D', '2x2x3', 12,
             ['texture(t, vec3(0.2, 0.7, 0.5)).x', 'textureSize(t, 0).z'],
             [6, 3]),
            ('Cube', '1x1x6', 6,
             ['texture(t, vec3(-1, 0, 0)).x', 'texture(t, vec3(0, 0, 1)).x'],
             [1, 4]),
            ('CubeArray', '1x1x12', 12,
             ['texture(t, vec4(0, -1, 0, 5)).x', 'textureSize(t, 0).z'],
             [9, 2]),
            ('Buffer', 'r32f', 20000,
             ['texelFetch(t, 17000).x', 'textureSize(t)'], [17000, 20000]),
        ):
            with self.subTest(kind):
                self.gives(f'layout(binding = 0) uniform sampler{kind} t;',
                           expressions, expected,
                           f'--value=0=f32:0..{count - 1}', '--image=0=' + size)

    def test_comparisons(self):
        for name, expected in (('less', [1, 0, 0]), ('lequal', [1, 1, 0]),
                               ('greater', [0, 0, 1]), ('gequal', [0, 1, 1]),
                               ('equal', [0, 1, 0]), ('notequal', [1, 0, 1])):
            self.gives('layout(binding = 0) uniform sampler2DShadow t;',
                       [f'texture(t, vec3(0, 0, {z}))' for z in (.25, .5, .75)],
                       expected, '--value=0=f32:0.5', '--image=0=1x1',
                       '--sampler=0=' + name)

    def test_formats(self):
        for kind, form, values, expected in (
            ('', 'rg8', 'u8:0,51', 0.2),
            ('', 'rg16_snorm', 'i16:0,-32767', -1),
            ('', 'rg16f', 'f16:0,1.5', 1.5),
            ('', 'srgb8_alpha8', 'u8:0,10,0,0', 10 / 255 / 12.92),
            ('', 'rgb10_a2', f'x32:{341 << 10:x}', 1 / 3),
            ('i', '1', 'i8:0,-7', -7),
            ('u', '1', 'u16:0,60000', 60000),
        ):
            with self.subTest(form):
                self.gives(f'layout(binding = 0) uniform {kind}sampler1D t;',
                           ['texelFetch(t, 0, 0).y'], [expected],
                           '--value=0=' + values, '--image=0=' + form)

    def test_arrays_of_textures_and_separate_samplers(self):
        self.kernel(
            '#extension GL_EXT_nonuniform_qualifier : require\n'
            'layout(local_size_x = 4) in;'
            'layout(push_constant) uniform P { float x; };'
            'layout(binding = 0) uniform texture1D t[2];'
            'layout(set = 1, binding = 0) uniform sampler s[2];',
            'o[i] = texture('
            'nonuniformEXT(sampler1D(t[i % 2], s[i / 2])), x).x;',
            '--groups=1', '--value=push=f32:1.25', '--value=t=f32:1,2',
            '--image=t=2', '--value=t[1]=f32:3,4', '--image=t[1]=2',
            '--sampler=s[1]=repeat', '--value=9=f32:0*4',
            '--expect=9=f32:2,4,1,3')

    def test_stores_reach_only_their_texel(self):
        for kind, size, place, index, count in (
            ('1D', '5', '3', 3, 5),
            ('1DArray', '2x3', 'ivec2(1, 2)', 5, 6),
            ('2D', '3x2', 'ivec2(0, 1)', 3, 6),
            ('2DArray', '2x2x2', 'ivec3(1, 0, 1)', 5, 8),
            ('3D', '2x2x2', 'ivec3(0, 1, 1)', 6, 8),
            ('Cube', '1x1x6', 'ivec3(0, 0, 4)', 4, 6),
            ('Buffer', '20000', '16390', 16390, 20000),
        ):
            atomic = (f'imageAtomicAdd(m, {place}, 2);'
                      f'imageAtomicAdd(m, {place} * 100, 2);') * (kind != '3D')
            with self.subTest(kind):
                self.kernel(
                    f'layout(binding = 0, r32i) uniform iimage{kind} m;',
                    f'imageStore(m, {place}, imageLoad(m, {place}) * 5);'
                    f'imageStore(m, {place} * 100, ivec4(9));' + atomic,
                    '--groups=1', f'--value=m=i32:1*{count}',
                    '--image=m=' + size,
                    f'--expect=m=i32:1*{index},{7 if atomic else 5}' +
                    f',1*{count - index - 1}' * (index < count - 1))

    def test_atomics_count_on_several_host_threads(self):
        self.kernel(
            'layout(local_size_x = 64) in;'
            'layout(binding = 0, r32ui) uniform uimage2D m;',
            'imageAtomicAdd(m, ivec2(i, i / 2) % imageSize(m), 1u);',
            '--groups=50', '-j2', '--image=m=2x2', '--expect=m=u32:800*4')

    @needs_clang
    def test_opencl(self):
        self.write(
            'a.cl', '''
            const sampler_t fixed = CLK_NORMALIZED_COORDS_FALSE |
                                    CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
            float4 at(read_only image2d_t m, int x) {
               return read_imagef(m, (int2)(x, 1));
            }
            kernel void k(local float *l, read_only image2d_t in, float scale,
                          sampler_t given, write_only image2d_t out,
                          sampler_t unused) {
               int x = get_global_id(0);
               l[x] = read_imagef(in, fixed, (float2)(x, 0.5f)).x * scale +
                      read_imagef(in, given, (int2)(x + 1, 1)).x +
                      at(in, 0).x * get_image_width(in);
               write_imagef(out, (int2)(x, 0), (float4)(l[x]));
            }''')
        self.simulate('a.cl', '--groups=1', '--local=4', '--local-memory=l=16',
                      '--value=in=f32:0..7', '--image=in=4x2',
                      '--value=scale=f32:100', '--sampler=given=unnormalized',
                      '--image=out=r32f:4x1', '--expect=out=f32:21,72,173,273')

    def test_what_does_not_fit(self):
        self.write('rgb.npy', array('|u1', (2, 2, 3), bytes(12)))
        self.write('empty.npy', array('<f4', (0, 2), b''))
        sampled = ('layout(binding = 0) uniform sampler2D t;',
                   'o[0] = texture(t, vec2(0)).x;')
        stored = ('layout(binding = 0, r32f) uniform image2D t;',
                  'imageStore(t, ivec2(0), vec4(1));')

        for shader, options, status, message in (
            (sampled, [], 1, 'slot 0 (t) needs an image'),
            (sampled, ['--image=t=rgb.npy'], 1, '1, 2 or 4 channels'),
            (sampled, ['--image=t=empty.npy'], 1, 'must be 1x1x1 to'),
            (sampled, ['--image=t=absent.npy'], 1, 'absent.npy'),
            (sampled, ['--value=t=f32:1'], 1, 'needs a size'),
            (sampled, ['--image=t=r8:16385x1'], 1, '16384x16384x1'),
            (sampled, ['--image=t=r8:2x2x2'], 1, '16384x16384x1'),
            (sampled, ['--image=t=r8ui:1x1'], 1, 'is read as floats'),
            (sampled, ['--image=t=r8:2x2', '--value=t=u8:1'], 1,
             'takes 4 bytes, not 1'),
            (sampled, ['--image=t=rgba8:1x1', '--value=t=f32:1'], 1,
             'does not fit'),
            (sampled, ['--image=t=rgb8:2x2'], 2, "'rgb8' is not a format"),
            (sampled, ['--image=t=2x'], 2, 'expected a size'),
            (sampled, ['--image=9=r8:1'], 2, 'uses no image there'),
            (sampled, ['--sampler=t=cubic'], 2, 'expected nearest or linear'),
            (stored, ['--image=t=rgba8:1x1'], 1, 'declared as r32f'),
            (stored, ['--image=t=2x2:mipmaps'], 1, 'cannot have mipmaps'),
            (stored, ['--sampler=t=linear'], 2, 'uses no sampler there'),
            (('layout(binding = 0) uniform sampler2DMS t;',
              'o[0] = texelFetch(t, ivec2(0), 0).x;'), [], 1, 'multisampled'),
            (('layout(binding = 0) uniform sampler2D t[99];',
              'o[0] = texture(t[98], vec2(0)).x;'), [], 1, 'fixed length'),
        ):
            with self.subTest(message):
                self.assertIn(
                    message,
                    self.kernel(*shader, '--groups=1', '--value=9=f32:0',
                                *options, status=status).err)


if __name__ == '__main__':
    unittest.main()
