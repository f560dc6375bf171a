// SPDX-License-Identifier: MIT

#define VARYINGS                                                               \
   Varyings {                                                                  \
      vec3 normal;                                                             \
      centroid vec2 uv;                                                        \
      noperspective vec4 colour;                                               \
      flat int material;                                                       \
   }
