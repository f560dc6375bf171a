/* SPDX-License-Identifier: MIT */

/* An index of a SPIR-V module: its entry points, and where each id is declared
 * and annotated. Unlike Mesa's reader, making it is safe on any bytes.
 */

#pragma once

#include <stdint.h>

#include "agxc/error.h"
#include "compiler/spirv/spirv.h"
#include "support/file.h"
#include "util/u_dynarray.h"

#define AGXC_MAX_SPIRV_BYTES ((size_t)16 * 1024 * 1024)
#define AGXC_MAX_SPIRV_IDS   (1u << 20)

#define AGXC_SPIRV_HEADER_WORDS 5

struct agxc_spirv_entry {
   const char *name;
   uint32_t function;

   /* OpenCL, as against Vulkan */
   bool is_kernel;

   /* The OpEntryPoint */
   const uint32_t *instr;
};

/* A name, decoration, execution mode or forward declaration of an id */
struct agxc_spirv_annotation {
   const uint32_t *instr;
   const struct agxc_spirv_annotation *next;
};

struct agxc_spirv_id {
   /* NULL if the module does not declare the id */
   const uint32_t *declaration;
   const struct agxc_spirv_annotation *annotations;

   /* It is declared outside any function's body. */
   bool is_global;

   /* It is a global variable, or a constant made from the address of one. */
   bool holds_address;
};

struct agxc_spirv_spec_constant {
   uint32_t spec_id, id;
};

struct agxc_spirv_module {
   /* In the host's byte order */
   const uint32_t *words;
   size_t word_count;

   /* The compute entry points, or those of all stages: at least one */
   struct agxc_spirv_entry *entries;
   unsigned entry_count;
   bool has_all_stages;

   /* Some OpEntryPoint that is not for compute, or NULL */
   const uint32_t *other_entry;

   struct agxc_spirv_spec_constant *spec_constants;
   unsigned spec_constant_count;

   /* Of const uint32_t *: the capabilities, extensions and memory model */
   struct util_dynarray requirements;

   /* The constant that is the WorkgroupSize built-in, or 0 */
   uint32_t workgroup_size;

   bool has_volatile_decoration;

   struct agxc_spirv_id *ids;
   uint32_t id_bound;
};

bool agxc_is_spirv(struct agxc_bytes bytes);

/* Checks the module's framing and limits. An error starts with the byte. */
struct agxc_spirv_module *agxc_scan_spirv(void *mem_ctx,
                                          struct agxc_bytes bytes,
                                          struct agxc_error *error);

/* The same, for a caller that has a driver for the other stages */
struct agxc_spirv_module *agxc_scan_all_stages(void *mem_ctx,
                                               struct agxc_bytes bytes,
                                               struct agxc_error *error);

/* By name, by index, or as "last". */
const struct agxc_spirv_entry *
agxc_choose_spirv_entry(const struct agxc_spirv_module *module,
                        const char *choice, struct agxc_error *error);

static inline SpvOp
agxc_spirv_opcode(const uint32_t *instr)
{
   return (SpvOp)(instr[0] & SpvOpCodeMask);
}

static inline SpvExecutionModel
agxc_spirv_model(const struct agxc_spirv_entry *entry)
{
   return (SpvExecutionModel)entry->instr[1];
}

/* In words */
static inline unsigned
agxc_spirv_length(const uint32_t *instr)
{
   return instr[0] >> SpvWordCountShift;
}

/* The instruction that declares an id, or NULL. */
static inline const uint32_t *
agxc_spirv_instr(const struct agxc_spirv_module *module, uint32_t id)
{
   return id < module->id_bound ? module->ids[id].declaration : NULL;
}

/* A word of that instruction. Word 0 is given as the opcode, and what is
 * missing as 0.
 */
uint32_t agxc_spirv_word(const struct agxc_spirv_module *module, uint32_t id,
                         unsigned index);

/* The id of a function's parameter, or 0. */
uint32_t agxc_spirv_parameter(const struct agxc_spirv_module *module,
                              uint32_t function, unsigned index);

/* An id's debug name, or "". */
const char *agxc_spirv_name(const struct agxc_spirv_module *module,
                            uint32_t id);

/* The name of an extended instruction's set. For any other instruction, "". */
const char *agxc_spirv_extended_set(const struct agxc_spirv_module *module,
                                    const uint32_t *instr);

/* Puts the instruction's byte and opcode before the cause. Returns false. */
bool agxc_spirv_fail(const struct agxc_spirv_module *module,
                     const uint32_t *instr, struct agxc_error *error,
                     const char *cause);
