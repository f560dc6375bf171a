# SPDX-License-Identifier: MIT
"""Prints the tables of registry.h.

Usage: registry.py VK_XML SPIRV_GRAMMAR VULKAN_CORE_H
"""

import json
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

ENUMS = {
    'vulkan_formats': ('VkFormat', 'VK_FORMAT_'),
    'vulkan_blend_factors': ('VkBlendFactor', 'VK_BLEND_FACTOR_'),
    'vulkan_blend_ops': ('VkBlendOp', 'VK_BLEND_OP_'),
    'vulkan_descriptor_types': ('VkDescriptorType', 'VK_DESCRIPTOR_TYPE_'),
    'vulkan_topologies': ('VkPrimitiveTopology', 'VK_PRIMITIVE_TOPOLOGY_'),
}


def print_names(registry: ElementTree.Element) -> None:
    for table, (enum, prefix) in ENUMS.items():
        print(f'const struct vulkan_name {table}[] = {{')
        for item in registry.findall(f'enums[@name="{enum}"]/enum[@value]'):
            name = item.attrib['name']
            print(f'   {{"{name.removeprefix(prefix).lower()}", {name}}},')
        print('   {0},\n};')


def structure_types(registry: ElementTree.Element,
                    header: str) -> dict[str, str]:
    """The sType of each structure that the header has, aliases included."""
    declared = set(re.findall(r'typedef struct (\w+)', header))
    types = {}

    for item in registry.findall('types/type[@category="struct"]'):
        first = item.find('member[@values]')
        if first is not None and item.attrib['name'] in declared:
            types[item.attrib['name']] = first.attrib['values']

    for item in registry.findall('types/type[@category="struct"][@alias]'):
        if item.attrib['alias'] in types:
            types[item.attrib['name']] = types[item.attrib['alias']]

    return types


def describe(enable: dict[str, str], types: dict[str, str]) -> str:
    """The fields of a spirv_enable from its kind on, or '' for one that only
    a platform's header can name."""
    if 'version' in enable:
        return 'ENABLE_CORE'
    if 'extension' in enable:
        return f'ENABLE_EXTENSION, "{enable["extension"]}"'

    if 'feature' in enable:
        kind, structure, member = 'FEATURE', enable['struct'], enable['feature']
        name, bit = member, 'VK_TRUE'
    else:
        kind, structure = 'PROPERTY', enable['property']
        member, bit = enable['member'], enable['value']
        name = member if bit == 'VK_TRUE' else bit

    if structure == 'VkPhysicalDeviceFeatures':
        structure, member = structure + '2', 'features.' + member
    if structure not in types:
        return ''

    return (f'ENABLE_{kind}, "{name}", {types[structure]}, '
            f'sizeof({structure}), offsetof({structure}, {member}), {bit}')


def print_enables(registry: ElementTree.Element, grammar: Path,
                  types: dict[str, str]) -> None:
    capabilities = {
        name: item['value']
        for kind in json.loads(grammar.read_text())['operand_kinds']
        if kind['kind'] == 'Capability' for item in kind['enumerants']
        for name in [item['enumerant'], *item.get('aliases', [])]
    }

    print('const struct spirv_enable spirv_enables[] = {')
    for item in [*registry.iter('spirvcapability'),
                 *registry.iter('spirvextension')]:
        name = item.attrib['name']
        number = ('NO_CAPABILITY' if item.tag == 'spirvextension'
                  else capabilities.get(name))

        for enable in item.findall('enable'):
            fields = describe(enable.attrib, types)
            if fields and number is not None:
                print(f'   {{"{name}", {number}, {fields}}},')
    print('   {0},\n};')


def main() -> None:
    xml, grammar, header = map(Path, sys.argv[1:])
    registry = ElementTree.parse(xml).getroot()

    print('#include "tools/vulkan/registry.h"')
    print_names(registry)
    print_enables(registry, grammar,
                  structure_types(registry, header.read_text()))


if __name__ == '__main__':
    main()
