# SPDX-License-Identifier: MIT
"""agx_compile on sound input."""

import json
import os
import pty
import re
import struct
import unittest

from commands import ADD, KEY, SAXPY, CommandTest, rows, serialize

SUBTRACT = ADD.replace('name: add',
                       'name: subtract').replace('iadd %7', 'isub %7')
LOG = f'starting\n{ADD}a line of the log\n{SUBTRACT}done\n'


class Inputs(CommandTest):

    def test_kinds_are_told_apart_by_content(self):
        expected = self.binary(self.dump('plain'))
        for contents in ADD, serialize(ADD), serialize(ADD, 'stored'):
            name = self.write('misnamed.spv', contents)
            self.assertEqual(self.binary(name, '--key', KEY), expected)
            self.assertEqual(
                self.binary('-', '--key', KEY, stdin=self.read(name)), expected)

        self.assertEqual(
            self.binary(self.write('spirv.nir', SAXPY.read_bytes())),
            self.binary(SAXPY))

    def test_spirv_of_the_other_byte_order(self):
        words = [word for word, in struct.iter_unpack('<I', SAXPY.read_bytes())]
        self.assertEqual(
            self.binary('-', stdin=struct.pack(f'>{len(words)}I', *words)),
            self.binary(SAXPY))

    def test_a_shader_is_chosen_by_index_or_name(self):
        self.write('log.txt', LOG)
        first, second = (self.binary('-', stdin=text.encode())
                         for text in (ADD, SUBTRACT))
        self.assertNotEqual(first, second)
        for choice, expected in (('0', first), ('add', first), ('1', second),
                                 ('subtract', second), ('last', second)):
            self.assertEqual(self.binary('log.txt', '--shader', choice),
                             expected)

    def test_several_shaders_need_a_choice_or_a_folder(self):
        self.write('log.txt', LOG)
        self.assertIn('subtract',
                      self.compile('log.txt', '-o', 'one.bin', status=1).err)
        self.compile('log.txt', '-o', 'all/')
        self.assertEqual(self.files(),
                         ['all/log.0.bin', 'all/log.1.bin', 'log.txt'])

    def test_an_entry_point_cannot_steer_the_output_path(self):
        self.compile(self.spirv('', entries=['main', '/../../up']), '-o',
                     'out/')
        self.assertEqual(
            self.files(),
            ['module.spv', 'out/module._.._.._up.bin', 'out/module.main.bin'])

    def test_folders_are_mirrored_and_other_files_skipped(self):
        self.dump('in/a')
        self.write('in/deep/b.spv', SAXPY.read_bytes())
        self.write('in/deep/b.comp', '#version 450\n')
        self.write('in/notes', ADD)
        self.write('in/.hidden/c.nir', 'junk')
        names = [
            row['shader']
            for row in rows(self.compile('in', '-o', 'out', '--stats=tsv').out)
        ]
        self.assertEqual(names, ['in/a', 'deep/b', 'in/notes'])
        self.assertEqual(
            [name for name in self.files() if name.startswith('out')],
            ['out/a.bin', 'out/deep/b.bin', 'out/notes.bin'])

    def test_parallel_output_is_in_order(self):
        for i in range(12):
            self.write(f'in/{i:02}.spv',
                       SAXPY.read_bytes() if i % 3 else serialize(ADD))
        one, many = (self.compile('in', '-S', '--stats', jobs)
                     for jobs in ('-j1', '-j5'))
        self.assertEqual((one.out, one.err), (many.out, many.err))
        self.assertEqual(one.out.count(' - CS shader: '), 12)

    def test_a_terminal_gets_a_progress_bar(self):
        master, terminal = pty.openpty()
        self.addCleanup(os.close, master)
        self.addCleanup(os.close, terminal)
        inputs = self.dump('a'), self.dump('b')
        self.compile(*inputs, stderr=terminal,
                     env=dict(os.environ, TERM='xterm'))
        self.assertIn(b'] 1/2', os.read(master, 4096))
        self.assertEqual(self.compile(*inputs).err, '')


class Keys(CommandTest):

    def uniforms(self, *arguments):
        return int(
            rows(self.compile('--stats=tsv', *arguments).out)[0]['uniforms'])

    def test_keys_as_people_save_them(self):
        self.dump('a')
        for text in (
                'reserved_preamble=200',
                '\ufeffhas_scratch=1\r\nreserved_preamble=200\r\n',
                'has_scratch=true\rreserved_preamble=200\r',
                '```\n  Reserved_Preamble : 0xc8\u00a0 # from the log\n\n```\n'
        ):
            self.write('a.key', text)
            self.assertIn(self.uniforms('a.nir'), range(200, 220), text)

    def test_options_override_the_file_and_the_file_a_stored_key(self):
        self.write('a.nir', serialize(ADD, 'stored'))
        self.assertIn(self.uniforms('a.nir'), range(12, 32))
        self.write('a.key', 'reserved_preamble=100')
        self.assertIn(self.uniforms('a.nir'), range(100, 120))
        self.assertIn(self.uniforms('a.nir', '--key', 'reserved_preamble=300'),
                      range(300, 320))

    def test_a_missing_key_is_not_guessed_in_silence(self):
        self.assertIn('assuming reserved_preamble=6',
                      self.compile(self.write('a.nir', serialize(ADD))).err)

    def test_errors_give_the_place(self):
        self.dump('a')
        for text, message in (
            ('no_stop=0\r\n  no_stpo=1',
             "a.key:2:3: error: unknown key field 'no_stpo'"),
            ('no_stop=2',
             'a.key:1:9: error: no_stop takes a number from 0 to 1'),
            ('reserved_preamble=-1',
             'a.key:1:19: error: reserved_preamble takes'),
            ('no_stop=0\nno_stop=1',
             'a.key:2:9: error: no_stop is already set to 0'),
            ('no_stop', 'a.key:1:1: error: expected FIELD=VALUE'),
            (KEY.encode('utf-16'), 'save it as UTF-8'),
            ('\n' * 70000, 'limit of 64 KiB'),
        ):
            self.write('a.key', text)
            self.assertIn(message, self.compile('a.nir', status=1).err)


class Views(CommandTest):

    def test_assembly_assembles_to_the_binary(self):
        self.write('a.s', self.compile('-S', '--layout', SAXPY).out)
        self.tool('agx_as', 'a.s', '-o', 'a.bin')
        self.assertEqual(self.read('a.bin'), self.binary(SAXPY))

    def test_listing_has_bytes_live_registers_and_nir(self):
        binary = self.binary(SAXPY)
        listing = self.compile('--listing', SAXPY).out
        lines = re.findall(r'^ +([0-9a-f]+)  ([0-9a-f]+) +(\d+)  (\w+)',
                           listing, re.M)
        for offset, code, _, _ in lines:
            self.assertTrue(binary[int(offset, 16):].startswith(
                bytes.fromhex(code)))

        # Two loaded floats are live before the multiply-add.
        live, = (int(live) for _, _, live, name in lines if name == 'ffma')
        self.assertGreaterEqual(live, 4)
        self.assertRegex(listing, r'; .* = ffma .*\n(.* wait .*\n)*.* ffma ')

    def test_graph_has_the_branch_and_the_loop(self):
        self.glsl('''layout(local_size_x = 32) in;
            layout(binding = 0) buffer B { uint data[]; };
            void main() {
               uint i = gl_LocalInvocationIndex;
               if (i > 3)
                  while (data[i] != 0) i = atomicAdd(data[i], 1);
            }''')
        os.rename(self.folder / 'shader.spv', self.folder / 'a"b\\.spv')
        graph = self.compile('--graph', 'a"b\\.spv').out
        nodes = set(re.findall(r'n(\w+) \[label=" ', graph))
        edges = re.findall(r'n(\w+) -> n(\w+)(.*);', graph)
        self.assertLessEqual({end for edge in edges for end in edge[:2]}, nodes)
        self.assertTrue(
            any(int(to, 16) <= int(start, 16) for start, to, _ in edges))
        self.assertTrue(any('dashed' in style for _, _, style in edges))
        self.assertIn(r'label="a\"b\\";', graph)

    def test_layout_follows_the_abi(self):
        self.assertEqual(
            re.findall(r'bytes (\d+\.\.\d+: .*)',
                       self.compile('--layout', SAXPY).out),
            [
                '0..3: push constants (Scale)',
                '8..15: address of buffer 0 (X)',
                '16..23: address of buffer 1 (Y)',
                '24..27: size of buffer 0 (X)', '28..31: size of buffer 1 (Y)'
            ])

    def test_passes_can_be_listed_printed_and_timed(self):
        passes = self.compile('--list-passes').out.split()
        self.assertIn('divergent_shuffle', passes)
        self.assertIn('ffma', self.compile('--print-after', 'all', SAXPY).out)
        times = self.compile('--time-passes', SAXPY).err.splitlines()
        self.assertEqual([line.split()[0] for line in times],
                         passes + ['total'])

    def test_strict_check(self):
        self.assertRegex(
            self.compile('--check', '--strict', SAXPY).out,
            r'pass, with \d+ of \d+ instructions run \(100.0%\) and '
            r'[\d.]+% of \d+ words of effects compared')

        # Half of its stores are of a quotient by zero.
        store = ADD[ADD.index('@store_global'):].partition('\n')[0]
        text = ADD.replace(store, '\n'.join([
            store,
            '32 %10 = isub %7, %7',
            '32 %11 = udiv %7, %10',
            '64 %12 = load_const (0x0000100000000000)',
            '64 %13 = iadd %6, %12',
            store.replace('%9, %6', '%11, %13'),
        ])).replace('io_lowered: true\n', '')
        self.write('half.key', KEY)
        name = self.write('half.nir', serialize(text))

        self.assertIn(' and 50.0% of ', self.compile('--check', name).out)
        self.assertIn('strict check failed',
                      self.compile('--check', '--strict', name, status=1).err)

    def test_check(self):
        self.assertIn('a: pass', self.compile('--check', self.dump('a')).out)
        table = self.compile('--check', '--stats=tsv', SAXPY).out
        self.assertEqual(rows(table)[0]['check'], 'pass')

    def test_builtins_and_headers(self):
        name = self.compile('--list-builtins').out.split()[0]
        self.compile('--builtin', name, '--header=mine', '-o', 'mine.h')
        self.assertIn(b'mine_', self.read('mine.h'))
        self.execute(['cc', '-fsyntax-only', '-x', 'c', 'mine.h'])
        self.assertIn('nonesuch',
                      self.compile('--builtin', 'nonesuch', status=1).err)


class Statistics(CommandTest):

    def test_the_formats_agree_with_each_other_and_the_binary(self):
        row, = rows(self.compile('--stats=tsv', SAXPY).out)
        entry, = json.loads(self.compile('--stats=json', SAXPY).out)
        self.assertEqual({key: str(value) for key, value in entry.items()}, row)
        end = entry['main_offset'] + entry['main_size']
        self.assertEqual(
            self.binary(SAXPY)[end - 18:end], b'\x88\0' + b'\x08\0' * 8)
        self.assertIn(f"examples/saxpy - CS shader: {row['instrs']} instrs",
                      self.compile(SAXPY).out)

    def test_names_stay_text(self):
        names = ['=1+1', 'tab\there', 'quote"\\', 'é', os.fsdecode(b'\xff')]
        paths = [
            self.write(name + '.spv', SAXPY.read_bytes()) for name in names
        ]
        self.assertEqual([
            row['shader']
            for row in rows(self.compile('--stats=tsv', *paths).out)
        ][:4], ['./=1+1', r'tab\x09here', 'quote"\\', 'é'])
        self.assertEqual([
            entry['shader'] for entry in json.loads(
                self.compile('--stats=json', *paths).stdout)
        ], ['=1+1', r'tab\x09here', 'quote"\\', 'é', '\ufffd'])

    def test_comparison(self):
        self.write(
            'before', 'shader\tinstrs\tthreads\n'
            'a\t100\t1024\nb\t50\t512\nc\t10\t1024\nd\t40\t1024\nlost\t1\t1\n')
        self.write(
            'after', '\ufeffshader\tthreads\tinstrs\r\n'
            'd\t1024\t40\r\na\t1024\t110\r\nb\t1024\t25\r\nc\t1024\t15\r\n\r\n')
        self.assertEqual(
            self.compile('--compare', 'before', 'after').out.splitlines(), [
                'total instrs in shared programs: 200 -> 190 (-5.00%)',
                'instrs in affected programs: 160 -> 150 (-6.25%)', 'helped: 1',
                '   b: 50 -> 25 (-50.00%)', 'HURT: 2',
                '   c: 10 -> 15 (+50.00%)', '   a: 100 -> 110 (+10.00%)', '',
                'total threads in shared programs: 3584 -> 4096 (+14.29%)',
                'threads in affected programs: 512 -> 1024 (+100.00%)',
                'helped: 1', '   b: 512 -> 1024 (+100.00%)', 'HURT: 0', '',
                'LOST: 1', '   lost', 'GAINED: 0'
            ])

    def test_comparison_refuses_what_it_cannot_match(self):
        self.write('before', 'shader\tinstrs\na\t1\n')
        for text, message in (('shader\tinstrs\na\t1,000\n',
                               "after:2: error: instrs is"),
                              ('shader\tinstrs\na\t1\na\t2\n',
                               'after:3: error: a second'),
                              ('shader\tinstrs\nb\t1\n', 'no shader in common'),
                              ('shader\tname\na\t1\n', 'no column'),
                              ('shader,instrs\na,1\n', '--stats=tsv')):
            self.write('after', text)
            self.assertIn(
                message,
                self.compile('--compare', 'before', 'after', status=1).err)


class Outputs(CommandTest):

    def test_an_input_is_never_overwritten(self):
        self.dump('a')
        os.symlink('a.nir', self.folder / 'link')
        os.link(self.folder / 'a.nir', self.folder / 'twin')
        for output in 'a.nir', './a.key', 'link', 'twin':
            self.assertIn('overwrite',
                          self.compile('a.nir', '-o', output, status=1).err)
        self.assertEqual((self.read('a.nir'), self.read('a.key')),
                         (serialize(ADD), KEY.encode()))

    def test_two_inputs_cannot_share_an_output(self):
        result = self.compile(self.dump('x/a'),
                              self.dump('y/a'),
                              '-o',
                              'out',
                              status=1)
        self.assertIn('out/a.bin already holds', result.err)

    def test_a_failure_leaves_the_old_output(self):
        self.write('out.bin', 'old')
        self.compile(self.write('bad.spv',
                                SAXPY.read_bytes()[:400]),
                     '-o',
                     'out.bin',
                     status=1)
        self.assertEqual((self.files(), self.read('out.bin')),
                         (['bad.spv', 'out.bin'], b'old'))

    def test_a_failed_write_is_an_error(self):
        self.assertIn('missing/a.bin',
                      self.compile(SAXPY, '-o', 'missing/a.bin', status=1).err)
        with open('/dev/full', 'w') as full:
            self.compile(SAXPY, '-S', stdout=full, status=1)


class Calls(CommandTest):

    def test_wrong_calls(self):
        for arguments in (['--nonesuch'], ['-j', 'many'], ['--stats=xml'],
                          ['--key', 'nonesuch=1'], ['--disable', 'nonesuch'],
                          ['--spec', '3'], ['--local',
                                            '1,2,3,4'], ['--compare']):
            self.assertIn('--help',
                          self.compile(SAXPY, *arguments, status=2).err)
        self.compile(status=2)

    def test_likely_mistakes_are_named_and_write_nothing(self):
        for arguments, advice in (
            (['-S', '-o', 'a.s'], '-S > FILE'),
            (['--stats', 'tsv'], '--stats=tsv'),
            (['--seeds', '9'], '--check'),
            (['--compare', SAXPY, '-o', 'report'], 'makes none'),
            ([SAXPY, '-o', '-'], 'one input'),
            (['-S', '-o', '-'], 'standard output'),
            ([SAXPY, '--header=k', '-o', 'out'], 'one input'),
        ):
            self.assertIn(advice, self.compile(SAXPY, *arguments, status=2).err)
        self.assertEqual(self.files(), [])

    def test_help_and_version(self):
        for name in 'agx_compile', 'agx_run':
            self.assertRegex(
                self.tool(name, '--help').out, r'(?s)^Usage: .*Examples:')
            self.assertRegex(
                self.tool(name, '--version').out, name + r' .*\d+\.\d+')


class Advice(CommandTest):

    def test_it_names_flags(self):
        self.write('two.txt', ADD + ADD)
        self.assertIn('choose one with --shader',
                      self.compile('two.txt', '-o', 'out', status=1).err)
        self.assertIn(
            'choose one with --entry',
            self.compile(self.spirv('', entries='ab'), '-o', 'out',
                         status=1).err)

        warnings = self.compile(self.write('one.txt', ADD), '--supply=x=1').err
        self.assertIn('takes --supply x=1', warnings)
        self.assertIn('(see --key)', warnings)

        self.write('open.txt', ADD.replace('workgroup_size: 32, 1, 1', ''))
        self.assertIn('(--local)',
                      self.simulate('open.txt', '--groups=1', status=1).err)

    def test_an_error_names_its_kernel(self):
        module = self.spirv('', entries=('first', 'second'))
        for command in self.compile, self.simulate:
            result = command(module, '--entry=second', '--spec=7=1',
                             *['--groups=1'] * (command == self.simulate),
                             status=1)
            self.assertIn('module.spv#second: error:', result.err)


if __name__ == '__main__':
    unittest.main()
