// SPDX-License-Identifier: MIT

// Stores through an address, once a word is not zero.

#version 450
#extension GL_EXT_buffer_reference : require

layout(local_size_x = 1) in;
layout(buffer_reference) buffer Target { uint word; };
layout(binding = 0) volatile buffer Gate { uint gate; };
layout(push_constant) uniform Push { Target target; };

void main()
{
   while (gate == 0) {
   }

   target.word = gate;
}
