/* SPDX-License-Identifier: MIT */

#pragma once

#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

#include "agxc/asm.h"
#include "shim.h"

using Bytes = std::vector<uint8_t>;

inline Bytes
from_hex(const std::string &text)
{
   Bytes bytes;
   for (size_t i = 0; i + 1 < text.size(); i += 2)
      bytes.push_back(std::stoul(text.substr(i, 2), nullptr, 16));

   return bytes;
}

inline std::string
to_hex(const Bytes &bytes)
{
   std::string text;
   for (uint8_t byte : bytes)
      text += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};

   return text;
}

inline std::string
printed(const std::function<void(FILE *)> &print)
{
   char *data = nullptr;
   size_t size = 0;
   FILE *file = open_memstream(&data, &size);

   print(file);
   fclose(file);

   std::string text(data, size);
   free(data);
   return text;
}

inline std::string
disassemble(const Bytes &binary, size_t code_offset = 0)
{
   const agxc_disassemble_options options = {code_offset, false};

   return printed([&](FILE *file) {
      agxc_disassemble(binary.data(), binary.size(), &options, file);
   });
}

/* The bytes in hexadecimal, or the error. */
inline std::string
assemble(const std::string &text)
{
   agxc_error error;
   uint8_t *binary = nullptr;
   size_t size = 0;

   if (!agxc_assemble("t.s", text.data(), text.size(), &binary, &size, &error))
      return error.message;

   std::string hex = to_hex(Bytes(binary, binary + size));
   free(binary);
   return hex;
}
