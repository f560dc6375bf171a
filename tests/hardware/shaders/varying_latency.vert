// SPDX-License-Identifier: MIT

// One triangle over the whole target.

#version 450

layout(location = 0) noperspective out float value;

void main()
{
   value = gl_VertexIndex;
   gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1,
                      0, 1);
}
