# SPDX-License-Identifier: MIT
"""The members of union agxc_payload, and the names of their values."""

from model import Enum


def numbered(names: str, first: int = 0) -> dict[str, int]:
    """Counts up from `first`. A dash skips a value."""
    return {name: value for value, name in enumerate(names.split(), first)
            if name != '-'}


ICOND = Enum('icond', numbered('ueq ult ugt - seq slt sgt'))

# ltn and gtn also pass if the second source is NaN, which makes min and max.
FCOND = Enum('fcond', numbered('eq lt gt ltn - ge le gtn'))

CONVERT = Enum('convert', numbered(
    'u8_to_f s8_to_f - - f_to_u16 f_to_s16 u16_to_f s16_to_f '
    'f_to_u32 f_to_s32 u32_to_f s32_to_f'))

ROUND = Enum('round', numbered('rtz rte'))

SIMD = Enum('simd', numbered('and fadd or fmul xor fmin - fmax') |
            numbered('iadd - - - smin - smax - - - - - umin - umax', 16))

FORMAT = Enum('format', numbered(
    'i8 i16 i32 f16 u8norm s8norm u16norm s16norm rgb10a2 - srgba8 - '
    'rg11b10f rgb9e5 rg11b10f_rtz rgb9e5_rtz'))

ATOMIC = Enum('atomic', numbered(
    'add sub xchg cmpxchg umin imin umax imax and or xor'))

DIM = Enum('dim', numbered(
    '1d 1d_array 2d 2d_array 2d_ms 3d cube cube_array 2d_ms_array'))

LOD = Enum('lod', numbered('auto - - - grad bias explicit') |
           numbered('grad_min bias_min', 12))

GATHER = Enum('gather', numbered('none r - g - b - a'))

INTERP = Enum('interp', numbered('center sample centroid'))

SR = Enum('sr', is_open=True, values={
    **numbered('group_id_x group_id_y group_id_z'),
    **numbered('group_size_x group_size_y group_size_z', 4),
    **numbered('dispatch_group_size_x dispatch_group_size_y '
               'dispatch_group_size_z', 8),
    **numbered('tile_width tile_height samples_log2', 12),
    **numbered('core_id vm_slot', 20),
    **numbered('local_id_x local_id_y local_id_z local_index lane '
               'subgroup_id', 48),
    **numbered('quad_active_index quad_active_count simd_active_index '
               'simd_active_count coverage - backfacing is_active', 56),
    **numbered('global_id_x global_id_y global_id_z', 80),
    **numbered('input_sample_mask', 124),
    **numbered('helper_op - helper_arg_l helper_arg_h', 144),
})

ENUMS = [ICOND, FCOND, CONVERT, ROUND, SIMD, FORMAT, ATOMIC, DIM, LOD, GATHER,
         INTERP, SR]

# The C type and width of each kind of member.
TYPES = {
    'bit': ('bool', 1),
    'bool': ('bool', 8),
    'u8': ('uint8_t', 8),
    'u16': ('uint16_t', 16),
    'i32': ('int32_t', 32),
}

# A slot comes first, so that one accessor serves every family.
FAMILIES = {
    'alu': 'bool:saturate u8:shift u8:width u8:table bool:kill',
    'cmp': 'u8:cond bool:invert u8:nest bool:cache',
    'convert': 'u8:mode u8:round',
    'sr': 'u8:index',
    'simd': 'u8:op',
    'jump': 'i32:offset',
    'mem': 'u8:slot u8:format u8:mask u8:shift u8:atomic bool:coherent',
    'copy': 'bool:rows',
    'stack': 'i32:words',
    'state': 'u8:slot u8:index',
    'wait': 'u8:slot',
    'barrier': 'u8:a u8:b u8:c',
    'tex': 'u8:slot u8:dim u8:lod u8:mask u8:gather bit:shadow bit:offset '
           'bit:sparse bit:query_lod bit:coherent bit:kill',
    'image': 'u8:dim u8:format bool:coherent bool:explicit_coords bool:rtz',
    'iter': 'u8:channels u8:interpolation bool:forward bool:elide bool:kill',
    'vary': 'bool:last',
    'tile': 'u8:format u8:mask u16:offset',
    'zs': 'bool:depth bool:stencil',
    'pix': 'u16:mask u8:mode',
}


def declarations(family: str) -> list[str]:
    """The family's members, padded so that initializers set all 64 bits."""
    lines = []
    used = 0
    for member in FAMILIES[family].split():
        kind, name = member.split(':')
        ctype, width = TYPES[kind]
        assert used % width == 0
        lines.append(f'{ctype} {name}' + (' : 1' if width == 1 else ''))
        used += width

    if used % 8:
        lines.append(f'uint8_t unused_bits : {-used % 8}')
    return lines + [f'uint8_t unused[{(64 - used) // 8}]']
