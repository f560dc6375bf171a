/* SPDX-License-Identifier: MIT */

#include "frontend/spirv/module.h"

#include "compiler/spirv/spirv_info.h"
#include "frontend/size_limits.h"
#include "support/fail.h"
#include "util/u_dynarray.h"

#define HEADER_WORDS 5

struct scan {
   struct agxc_spirv_module *module;
   struct util_dynarray entries, spec_constants;

   /* The execution model of some entry point that is not for compute */
   const char *other_stage;

   bool in_function;
   unsigned instrs, blocks;

   /* The merge blocks of the branches and loops that are open */
   uint32_t merges[AGXC_MAX_NESTING];
   unsigned depth;
};

bool
agxc_is_spirv(struct agxc_bytes bytes)
{
   uint32_t magic = 0;

   if (bytes.size >= sizeof(magic))
      memcpy(&magic, bytes.data, sizeof(magic));

   return magic == SpvMagicNumber || util_bswap32(magic) == SpvMagicNumber;
}

static unsigned
word_count(const uint32_t *instr)
{
   return instr[0] >> SpvWordCountShift;
}

static SpvOp
opcode(const uint32_t *instr)
{
   return instr[0] & SpvOpCodeMask;
}

/* The string that starts at a word, or NULL if it runs off the instruction. */
static const char *
string_at(const uint32_t *instr, unsigned index)
{
   bool ends = index < word_count(instr) &&
               memchr(&instr[index], '\0', (word_count(instr) - index) * 4);

   return ends ? (const char *)&instr[index] : NULL;
}

static bool
declare(struct scan *scan, const uint32_t *instr, unsigned index,
        struct agxc_error *error)
{
   struct agxc_spirv_module *module = scan->module;

   if (index >= word_count(instr) || instr[index] >= module->id_bound)
      return agxc_fail(error, "its result is missing or past the id bound");

   module->ids[instr[index]].declaration = instr - module->words;
   return true;
}

static bool
scan_entry_point(struct scan *scan, const uint32_t *instr,
                 struct agxc_error *error)
{
   const char *name = string_at(instr, 3);
   if (!name)
      return agxc_fail(error, "its name has no end");

   if (instr[1] != SpvExecutionModelGLCompute &&
       instr[1] != SpvExecutionModelKernel) {
      scan->other_stage = spirv_executionmodel_to_string(instr[1]);
      return true;
   }

   struct agxc_spirv_entry entry = {name, instr[2],
                                    instr[1] == SpvExecutionModelKernel};
   util_dynarray_append(&scan->entries, entry);
   return true;
}

static bool
scan_control_flow(struct scan *scan, const uint32_t *instr,
                  struct agxc_error *error)
{
   if (word_count(instr) < 2)
      return agxc_fail(error, "it is too short");

   if (opcode(instr) == SpvOpLabel) {
      if (scan->depth && scan->merges[scan->depth - 1] == instr[1])
         scan->depth--;

      return ++scan->blocks <= AGXC_MAX_BLOCKS ||
             agxc_fail(error, "more than the limit of %u blocks",
                       AGXC_MAX_BLOCKS);
   }

   if (scan->depth == AGXC_MAX_NESTING) {
      return agxc_fail(error,
                       "more than the limit of %u nested branches and loops",
                       AGXC_MAX_NESTING);
   }

   scan->merges[scan->depth++] = instr[1];
   return true;
}

static bool
scan_instr(struct scan *scan, const uint32_t *instr, struct agxc_error *error)
{
   struct agxc_spirv_module *module = scan->module;

   if (scan->in_function && ++scan->instrs > AGXC_MAX_INSTRS) {
      return agxc_fail(error, "more than the limit of %u instructions",
                       AGXC_MAX_INSTRS);
   }

   switch (opcode(instr)) {
   case SpvOpMemoryModel:
      return word_count(instr) < 2 ||
             instr[1] != SpvAddressingModelPhysical32 ||
             agxc_fail(error, "32-bit pointers are not supported; compile for "
                              "spir64");
   case SpvOpEntryPoint:
      return scan_entry_point(scan, instr, error);
   case SpvOpName:
      if (string_at(instr, 2) && instr[1] < module->id_bound)
         module->ids[instr[1]].name = &instr[2] - module->words;
      return true;
   case SpvOpDecorate:
      if (word_count(instr) == 4 && instr[2] == SpvDecorationSpecId) {
         struct agxc_spirv_spec_constant constant = {instr[3], instr[1]};
         util_dynarray_append(&scan->spec_constants, constant);
      }
      return true;
   case SpvOpTypeBool:
   case SpvOpTypeInt:
   case SpvOpTypeFloat:
   case SpvOpTypePointer:
      return declare(scan, instr, 1, error);
   case SpvOpFunction:
      scan->in_function = true;
      return declare(scan, instr, 2, error);
   case SpvOpSpecConstantTrue:
   case SpvOpSpecConstantFalse:
   case SpvOpSpecConstant:
   case SpvOpFunctionParameter:
      return declare(scan, instr, 2, error);
   case SpvOpFunctionEnd:
      scan->in_function = false;
      scan->depth = 0;
      return true;
   case SpvOpLabel:
   case SpvOpSelectionMerge:
   case SpvOpLoopMerge:
      return scan_control_flow(scan, instr, error);
   default:
      return true;
   }
}

static bool
scan_instrs(struct scan *scan, struct agxc_error *error)
{
   const uint32_t *words = scan->module->words;
   size_t end = scan->module->word_count;

   for (size_t at = HEADER_WORDS; at < end; at += word_count(&words[at])) {
      if (word_count(&words[at]) == 0)
         agxc_fail(error, "its length is 0; the module is corrupt");
      else if (word_count(&words[at]) > end - at)
         agxc_fail(error,
                   "the module ends inside it; it is truncated or corrupt");
      else if (scan_instr(scan, &words[at], error))
         continue;

      return agxc_fail(error, "byte %zu: %s: %s", at * 4,
                       spirv_op_to_string(opcode(&words[at])), error->message);
   }

   if (scan->other_stage && !scan->entries.size) {
      return agxc_fail(error,
                       "%s is not supported: other stages than compute need a "
                       "driver's lowering, so dump their NIR from the driver",
                       scan->other_stage);
   }

   if (!scan->entries.size)
      return agxc_fail(error, "the SPIR-V module has no entry point");

   for (unsigned i = 0;
        i * sizeof(struct agxc_spirv_entry) < scan->entries.size; ++i) {
      const struct agxc_spirv_entry *entry =
         util_dynarray_element(&scan->entries, struct agxc_spirv_entry, i);

      scan->in_function |=
         agxc_spirv_word(scan->module, entry->function, 0) != SpvOpFunction;
   }

   return !scan->in_function ||
          agxc_fail(error, "byte %zu: the module ends early; it is truncated",
                    end * 4);
}

static bool
read_header(struct agxc_spirv_module *module, struct agxc_bytes bytes,
            struct agxc_error *error)
{
   if (bytes.size > AGXC_MAX_SPIRV_BYTES) {
      return agxc_fail(error, "larger than the limit of %zu MiB for SPIR-V",
                       AGXC_MAX_SPIRV_BYTES >> 20);
   }

   if (bytes.size % 4 || bytes.size < HEADER_WORDS * sizeof(uint32_t)) {
      return agxc_fail(
         error,
         "byte %zu: the module ends inside %s; it is truncated or "
         "corrupt",
         bytes.size, bytes.size % 4 ? "a word" : "its header");
   }

   uint32_t *words = ralloc_memdup(module, bytes.data, bytes.size);
   module->words = words;
   module->word_count = bytes.size / 4;

   if (words[0] != SpvMagicNumber) {
      for (size_t i = 0; i < module->word_count; ++i)
         words[i] = util_bswap32(words[i]);
   }

   if (words[1] < 0x10000 || words[1] > SpvVersion)
      return agxc_fail(error, "byte 4: unknown SPIR-V version 0x%x", words[1]);

   module->id_bound = words[3];
   if (module->id_bound > AGXC_MAX_SPIRV_IDS) {
      return agxc_fail(error, "byte 12: more than the limit of %u ids",
                       AGXC_MAX_SPIRV_IDS);
   }

   module->ids = rzalloc_array(module, struct agxc_spirv_id, module->id_bound);
   return true;
}

struct agxc_spirv_module *
agxc_scan_spirv(void *mem_ctx, struct agxc_bytes bytes,
                struct agxc_error *error)
{
   struct agxc_spirv_module *module =
      rzalloc(mem_ctx, struct agxc_spirv_module);
   struct scan scan = {.module = module};

   util_dynarray_init(&scan.entries, module);
   util_dynarray_init(&scan.spec_constants, module);

   if (!read_header(module, bytes, error) || !scan_instrs(&scan, error)) {
      ralloc_free(module);
      return NULL;
   }

   module->entries = scan.entries.data;
   module->entry_count =
      util_dynarray_num_elements(&scan.entries, struct agxc_spirv_entry);
   module->spec_constants = scan.spec_constants.data;
   module->spec_constant_count = util_dynarray_num_elements(
      &scan.spec_constants, struct agxc_spirv_spec_constant);
   return module;
}

const struct agxc_spirv_entry *
agxc_choose_spirv_entry(const struct agxc_spirv_module *module,
                        const char *choice, struct agxc_error *error)
{
   for (unsigned i = 0; i < module->entry_count; ++i) {
      if (!strcmp(module->entries[i].name, choice))
         return &module->entries[i];
   }

   if (!strcmp(choice, "last"))
      return &module->entries[module->entry_count - 1];

   char *end;
   unsigned long index = strtoul(choice, &end, 10);
   if (*choice && !*end && index < module->entry_count)
      return &module->entries[index];

   agxc_fail(error, "no compute entry point '%s'; the module has:", choice);
   for (unsigned i = 0; i < MIN2(module->entry_count, 32); ++i)
      agxc_fail(error, "%s %s", error->message, module->entries[i].name);

   return NULL;
}

uint32_t
agxc_spirv_word(const struct agxc_spirv_module *module, uint32_t id,
                unsigned index)
{
   if (id >= module->id_bound || !module->ids[id].declaration)
      return 0;

   const uint32_t *instr = &module->words[module->ids[id].declaration];
   if (index == 0)
      return opcode(instr);

   return index < word_count(instr) ? instr[index] : 0;
}

uint32_t
agxc_spirv_parameter(const struct agxc_spirv_module *module, uint32_t function,
                     unsigned index)
{
   const uint32_t *instr = &module->words[module->ids[function].declaration];

   /* The scan has made sure that the function ends. */
   for (; opcode(instr) != SpvOpFunctionEnd; instr += word_count(instr)) {
      if (opcode(instr) == SpvOpFunctionParameter && index-- == 0)
         return instr[2];
   }

   return 0;
}

const char *
agxc_spirv_name(const struct agxc_spirv_module *module, uint32_t id)
{
   return id < module->id_bound && module->ids[id].name
             ? (const char *)&module->words[module->ids[id].name]
             : "";
}
