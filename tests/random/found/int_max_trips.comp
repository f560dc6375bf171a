#version 450

/* NIR's loop analysis once never came back from this limit. */

layout(local_size_x = 32) in;
layout(binding = 0) buffer Data { uint words[]; };

void main()
{
   uint i = 0;

   for (; i <= 0x7fffffffu; ++i) {
      if (i * i > (words[32 + gl_LocalInvocationIndex] & 63))
         break;
   }

   words[gl_LocalInvocationIndex] = i;
}
