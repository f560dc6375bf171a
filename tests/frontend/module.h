/* SPDX-License-Identifier: MIT */

/* A fixture that assembles a SPIR-V module around a function's body, and takes
 * it through the front end.
 *
 * The types are %void, %bool, %uint, %ulong, %float, %uvec3 and %fn. %c0 to %c8
 * are constants. %word and %real are shared variables, and %x is read from
 * %word. %if holds where %x is 0. %local points to a function's %uint.
 * The function ends by reading %word again, so that stores to it are not dead.
 */

#pragma once

#include "../compiler/pass.h"
#include "agxc/nir.h"
#include "compiler/nir/nir_builder.h"

extern "C" {
#include "frontend/spirv/lower.h"
}

class Module : public testing::Test {
 protected:
   Module();
   ~Module() override;

   /* Each is the NIR as it prints, without dead code. */
   Listing translated(const std::string &body);
   Listing lowered(const std::string &body);

   /* The error of whichever step fails, or "" */
   std::string refusal(const std::string &body);

   /* After lowering: each argument as NAME@OFFSET+SIZE */
   std::string arguments() const;

   /* Sets request.module and request.entry. */
   void assemble(const std::string &body);

   /* The module's other parts. A semicolon ends a line in these too. */
   std::string capabilities, modes = "OpExecutionMode %main LocalSize 8 4 2;";
   std::string decorations, declarations, functions, variables;

   /* An OpenCL kernel has these instead of a %main of type %fn. */
   bool is_kernel = false;
   std::string parameter_types, parameters;

   uint32_t workgroup_size[3] = {}, global_offset[3] = {};
   agxc_spirv_request request = {};
   agxc_kernel *kernel = nullptr;
   nir_shader *nir = nullptr;
   agxc_error error = {};

 private:
   bool translate(const std::string &body);
   Listing printed(bool succeeded) const;

   std::vector<uint32_t> words;
};

class Kernel : public Module {
 protected:
   Kernel()
   {
      is_kernel = true;
      modes = "";
   }
};
