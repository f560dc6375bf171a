/* SPDX-License-Identifier: MIT */

#pragma once

#include <algorithm>
#include <string>

/* The NIR text of a shader of any stage. A semicolon ends a line. %1 and %2 are
 * words and %3 is a half, which come in registers. %10 is a zero word, %11 a
 * zero half, and %12 the half that names all samples.
 */
inline std::string
shader_text(const std::string &stage, const std::string &header,
            const std::string &body)
{
   std::string text =
      "shader: MESA_SHADER_" + stage + ";" + header +
      ";decl_function main () (entrypoint); impl main {; block b0:;"
      "32 %1 = @load_exported_agx (base=4);"
      "32 %2 = @load_exported_agx (base=6);"
      "16 %3 = @load_exported_agx (base=8); 32 %10 = load_const (0x0);"
      "16 %11 = load_const (0x0); 16 %12 = load_const (0xff);" +
      body + "; block b99:; };";

   std::replace(text.begin(), text.end(), ';', '\n');
   return text;
}

/* Hands a value to the next part, so that it is not dead. */
inline std::string
keep(const std::string &value, int half = 16)
{
   return ";@export_agx (" + value + ") (base=" + std::to_string(half) + ");";
}

inline const std::string tile_store =
   "@store_local_pixel_agx (%1, %12, %10) (base=0, wrmask=x, format=r32_uint, "
   "explicit_coord=0);";
