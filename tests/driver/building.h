/* SPDX-License-Identifier: MIT */

/* A shader under construction, and questions about what became of it. */

#pragma once

#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "shim.h"

class Building : public testing::Test {
 protected:
   void SetUp() override
   {
      glsl_type_singleton_init_or_ref();
   }

   void TearDown() override
   {
      ralloc_free(builder.shader);
      glsl_type_singleton_decref();
   }

   void begin(mesa_shader_stage stage = MESA_SHADER_COMPUTE)
   {
      ralloc_free(builder.shader);
      builder = nir_builder_init_simple_shader(stage, driver_nir_options, "t");
   }

   nir_def *address()
   {
      return nir_imm_int64(b, 0x100000000000 + 64 * accesses++);
   }

   nir_def *input(unsigned components = 1, unsigned bits = 32)
   {
      return nir_load_global(b, components, bits, address());
   }

   nir_intrinsic_instr *output(nir_def *value)
   {
      return nir_store_global(b, value, address());
   }

   void preprocess()
   {
      nir_shader_gather_info(b->shader, b->impl);
      agx_preprocess_nir(b->shader);
      nir_validate_shader(b->shader, "after preprocessing");
   }

   /* The instructions with this opcode or intrinsic, or "deref" or "phi" */
   std::vector<nir_instr *> all(const std::string &name)
   {
      std::vector<nir_instr *> found;

      nir_foreach_block(block, b->impl) {
         nir_foreach_instr(instr, block) {
            if (name == name_of(instr))
               found.push_back(instr);
         }
      }

      return found;
   }

   size_t count(const std::string &name)
   {
      return all(name).size();
   }

   nir_builder builder = {};
   nir_builder *b = &builder;

 private:
   static const char *name_of(nir_instr *instr)
   {
      switch (instr->type) {
      case nir_instr_type_alu:
         return nir_op_infos[nir_instr_as_alu(instr)->op].name;
      case nir_instr_type_intrinsic:
         return nir_intrinsic_infos[nir_instr_as_intrinsic(instr)->intrinsic]
            .name;
      case nir_instr_type_deref:
         return "deref";
      case nir_instr_type_phi:
         return "phi";
      default:
         return "";
      }
   }

   unsigned accesses = 0;
};
