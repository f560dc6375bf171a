# SPDX-License-Identifier: MIT
"""Random expressions, which have no side effects and are always defined."""

from datatypes import (COUNTER_WORDS, INPUT_WORDS, INTEGERS, ROW_WORDS, U32,
                       Array, Integer, Struct, interesting)


class Expressions:
    """The expressions over one function's variables."""

    def __init__(self, program):
        self.program = program
        self.random = program.random
        self.variables = []
        self.loop_counters = []

        # While this is set, threads read any row of their workgroup, and the
        # shared counters, and write neither.
        self.sharing = False

    def chance(self, probability):
        return self.random.random() < probability

    def integer_type(self):
        return U32 if self.chance(0.3) else self.random.choice(INTEGERS)

    def constant(self, datatype):
        return datatype.literal(interesting(self.random, datatype.bits))

    def index(self, length):
        if self.chance(0.5):
            return f'{self.random.randrange(length)}u'
        name = self.random.choice(
            ['hash', 'lane', self.uniform(), *self.loop_counters,
             *(name for name, datatype in self.variables
               if isinstance(datatype, Integer))])
        return f'u32({name}) % {length}u'

    def uniform(self):
        """A u32 that is the same across the workgroup."""
        word = self.random.randrange(INPUT_WORDS)
        return self.random.choice(
            [f'inputs[{word}]', f'inputs[({word}u + group) % {INPUT_WORDS}u]'])

    def descend(self, name, datatype, stop=None):
        """A random scalar of a variable, or a part of type `stop`."""
        while datatype != stop and not isinstance(datatype, Integer):
            if isinstance(datatype, Array):
                name += f'[{self.index(datatype.length)}]'
                datatype = datatype.element
            else:
                member = self.random.randrange(len(datatype.members))
                name += f'.m{member}'
                datatype = datatype.members[member]
        return name, datatype

    def private(self):
        return self.descend(*self.random.choice(self.variables))

    def private_of_type(self, wanted, taken=()):
        """A variable that is not in `taken`, and a part of it, or None."""
        for name, datatype in self.random.sample(self.variables,
                                                 len(self.variables)):
            part, found = self.descend(name, datatype, wanted)
            if found == wanted and name not in taken:
                return name, part
        return None

    def row(self):
        if not self.sharing:
            return 'row'
        size = self.program.group_size
        return f'({self.index(size)})'

    def device_row(self, view, bits):
        length = ROW_WORDS * 32 // bits
        return (f'{view}[(first + {self.row()}) * {length}u + '
                f'{self.index(length)}]')

    def shared_row(self):
        return (f'shared_rows[{self.row()} * {ROW_WORDS}u + '
                f'{self.index(ROW_WORDS)}]')

    def record(self):
        view = self.random.choice(['RECORDS', 'RECORDS_ALIAS'])
        return f'{view}({self.program.record})[first + lane]'

    def memory(self, writing=False):
        """A scalar in device or shared memory, through any of its aliases."""
        kind = self.random.randrange(5)
        if kind == 0 or (writing and self.sharing):
            return self.descend(self.record(), self.program.record)
        if kind == 1:
            return self.device_row('rows_alias', 32), U32
        if kind == 2:
            bits = self.random.choice([8, 16, 32, 64])
            return self.device_row(f'rows{bits}', bits), Integer(bits, False)
        if kind == 3 and self.sharing:
            return f'shared_counters[{self.index(COUNTER_WORDS)}]', U32
        return self.shared_row(), U32

    def leaf(self, datatype):
        """Never a constant, so the source compilers have little to fold."""
        kind = self.random.random()
        if kind < 0.55:
            text, found = self.private()
        elif kind < 0.75:
            text, found = self.memory()
        elif kind < 0.83:
            text, found = f'inputs[{self.index(INPUT_WORDS)}]', U32
        elif kind < 0.88:
            text, found = self.descend(*self.program.table)
        else:
            text, found = self.random.choice(
                ['hash', 'lane', 'group', *self.loop_counters]), U32
        constant = text.startswith(self.program.table[0]) and '%' not in text
        if constant:
            return self.leaf(datatype)
        return text if found == datatype else f'{datatype}({text})'

    def operand(self, datatype, depth):
        if self.chance(0.35):
            return self.constant(datatype)
        return self.value(datatype, depth)

    def divisor(self, datatype, depth):
        """Never 0 or -1."""
        if self.chance(0.7):
            value = interesting(self.random, datatype.bits)
            return datatype.literal(
                7 if value in (0, (1 << datatype.bits) - 1) else value)
        return (f'(({self.value(datatype, depth)} | {datatype.literal(2)}) & '
                f'{datatype.literal(-2)})')

    def shift_count(self, datatype, depth):
        if self.chance(0.5):
            return f'{self.random.randrange(datatype.bits)}u'
        return f'({self.value(U32, depth)} & {datatype.bits - 1}u)'

    def value(self, datatype, depth=2):
        if depth == 0 or self.chance(0.15):
            return self.leaf(datatype)
        depth -= 1
        kind, = self.random.choices(
            ['wrap', 'bits', 'shift', 'divide', 'select', 'convert', 'extreme',
             'unary', 'library'], [8, 4, 4, 1, 2, 3, 2, 1, 1])
        if kind == 'convert':
            return f'{datatype}({self.value(self.integer_type(), depth)})'

        left = self.value(datatype, depth)
        wrap = 'WRAP64' if datatype.bits == 64 else 'WRAP32'
        if kind == 'wrap':
            text = (f'{wrap}({left}) {self.random.choice("++--*")} '
                    f'{wrap}({self.operand(datatype, depth)})')
        elif kind == 'bits':
            text = (f'{left} {self.random.choice("&|^^")} '
                    f'{self.operand(datatype, depth)}')
        elif kind == 'shift':
            shifted = self.random.choice([f'{wrap}({left}) <<', f'{left} >>'])
            text = f'{shifted} {self.shift_count(datatype, depth)}'
        elif kind == 'divide':
            # GLSL leaves the remainder of negative numbers undefined.
            operators = '/%' if self.program.opencl or not datatype.signed \
                else '/'
            text = (f'{left} {self.random.choice(operators)} '
                    f'{self.divisor(datatype, depth)}')
        elif kind == 'select':
            text = (f'{self.condition(depth)} ? {left} : '
                    f'{self.operand(datatype, depth)}')
        elif kind == 'extreme':
            text = (f'{self.random.choice(["min", "max"])}({left}, '
                    f'{self.operand(datatype, depth)})')
        elif kind == 'unary':
            operator = self.random.choice('-~')

            # spirv-opt 2023.1 makes x / -c of -(x / c), even without a sign.
            # Any variable may hold a quotient, so something must come between.
            text = f'{wrap}({left})'
            if operator == '-' and not self.program.opencl:
                text = f'({text} ^ {datatype.literal(1)})'
            text = operator + text
        elif self.chance(0.5):
            text = f'{self.random.choice(["popcount", "clz"])}(u32({left}))'
        else:
            text = f'mul_hi(u32({left}), {self.operand(U32, depth)})'
        return f'{datatype}({text})'

    def condition(self, depth=1):
        kind = self.random.random()
        if depth > 0 and kind < 0.2:
            return (f'({self.condition(depth - 1)} '
                    f'{self.random.choice(["&&", "||"])} '
                    f'{self.condition(depth - 1)})')
        if kind < 0.5:
            return (f'(({self.value(U32, depth)} & '
                    f'{self.random.choice([1, 2, 3, 6, 16])}u) '
                    f'{self.random.choice(["==", "!="])} 0u)')
        datatype = self.integer_type()
        return (f'({self.value(datatype, depth)} '
                f'{self.random.choice(["<", "<=", ">", ">=", "==", "!="])} '
                f'{self.operand(datatype, depth)})')

    def initializer(self, datatype, scalar):
        if isinstance(datatype, Array):
            parts = [datatype.element] * datatype.length
        elif isinstance(datatype, Struct):
            parts = datatype.members
        else:
            return scalar(datatype)
        inner = ', '.join(self.initializer(part, scalar) for part in parts)
        return f'{{{inner}}}'
