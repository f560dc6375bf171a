/* SPDX-License-Identifier: MIT */

#include "spirv/module.h"

#include "compiler/spirv/spirv_info.h"
#include "spirv/operands.h"
#include "support/fail.h"
#include "util/compiler.h"
#include "util/u_math.h"

struct scan {
   struct agxc_spirv_module *module;
   linear_ctx *annotations;
   struct util_dynarray entries, spec_constants;

   /* Of uint32_t: the constants that are made of other ids */
   struct util_dynarray expressions;

   bool in_function;
};

bool
agxc_is_spirv(struct agxc_bytes bytes)
{
   uint32_t magic = 0;

   if (bytes.size >= sizeof(magic))
      memcpy(&magic, bytes.data, sizeof(magic));

   return magic == SpvMagicNumber || util_bswap32(magic) == SpvMagicNumber;
}

/* The string that starts at a word, or NULL if it runs off the instruction. */
static const char *
string_at(const uint32_t *instr, unsigned index)
{
   bool ends =
      index < agxc_spirv_length(instr) &&
      memchr(&instr[index], '\0', (agxc_spirv_length(instr) - index) * 4);

   return ends ? (const char *)&instr[index] : NULL;
}

static bool
declare(struct scan *scan, const uint32_t *instr, unsigned index,
        struct agxc_error *error)
{
   struct agxc_spirv_module *module = scan->module;

   if (index >= agxc_spirv_length(instr) || instr[index] >= module->id_bound)
      return agxc_fail(error, "its result is missing or past the id bound");

   struct agxc_spirv_id *id = &module->ids[instr[index]];
   if (id->declaration)
      return agxc_fail(error, "id %u is declared twice", instr[index]);

   id->declaration = instr;
   id->is_global = !scan->in_function;
   id->holds_address =
      id->is_global && agxc_spirv_opcode(instr) == SpvOpVariable;
   return true;
}

static bool
annotate(struct scan *scan, const uint32_t *instr, unsigned index,
         struct agxc_error *error)
{
   struct agxc_spirv_module *module = scan->module;

   if (index >= agxc_spirv_length(instr) || instr[index] >= module->id_bound)
      return agxc_fail(error, "its target is missing or past the id bound");

   struct agxc_spirv_id *id = &module->ids[instr[index]];
   struct agxc_spirv_annotation *annotation =
      linear_alloc(scan->annotations, struct agxc_spirv_annotation);

   *annotation = (struct agxc_spirv_annotation){instr, id->annotations};
   id->annotations = annotation;
   return true;
}

static bool
annotate_group(struct scan *scan, const uint32_t *instr, unsigned stride,
               struct agxc_error *error)
{
   for (unsigned i = 2; i < agxc_spirv_length(instr); i += stride) {
      if (!annotate(scan, instr, i, error))
         return false;
   }

   return true;
}

static void
note_decoration(struct scan *scan, const uint32_t *instr)
{
   unsigned at = agxc_spirv_opcode(instr) == SpvOpMemberDecorate ? 3 : 2;

   if (at < agxc_spirv_length(instr) && instr[at] == SpvDecorationVolatile)
      scan->module->has_volatile_decoration = true;

   if (at != 2 || agxc_spirv_length(instr) != 4)
      return;

   if (instr[2] == SpvDecorationSpecId) {
      struct agxc_spirv_spec_constant constant = {instr[3], instr[1]};
      util_dynarray_append(&scan->spec_constants, constant);
   }

   if (instr[2] == SpvDecorationBuiltIn && instr[3] == SpvBuiltInWorkgroupSize)
      scan->module->workgroup_size = instr[1];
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
      scan->module->other_entry = instr;
      if (!scan->module->has_all_stages)
         return true;
   }

   struct agxc_spirv_entry entry = {name, instr[2],
                                    instr[1] == SpvExecutionModelKernel, instr};
   util_dynarray_append(&scan->entries, entry);
   return true;
}

static bool
scan_instr(struct scan *scan, const uint32_t *instr, struct agxc_error *error)
{
   unsigned result = agxc_spirv_result_word(agxc_spirv_opcode(instr));

   if (result && !declare(scan, instr, result, error))
      return false;

   switch (agxc_spirv_opcode(instr)) {
   case SpvOpMemoryModel:
      if (agxc_spirv_length(instr) > 1 &&
          instr[1] == SpvAddressingModelPhysical32) {
         return agxc_fail(error, "32-bit pointers are not supported; compile "
                                 "for spir64");
      }
      FALLTHROUGH;
   case SpvOpCapability:
   case SpvOpExtension:
      util_dynarray_append(&scan->module->requirements, instr);
      return true;
   case SpvOpEntryPoint:
      return scan_entry_point(scan, instr, error);
   case SpvOpDecorate:
   case SpvOpMemberDecorate:
      note_decoration(scan, instr);
      FALLTHROUGH;
   case SpvOpName:
   case SpvOpMemberName:
   case SpvOpDecorateId:
   case SpvOpDecorateString:
   case SpvOpMemberDecorateIdEXT:
   case SpvOpMemberDecorateString:
   case SpvOpExecutionMode:
   case SpvOpExecutionModeId:
   case SpvOpTypeForwardPointer:
      return annotate(scan, instr, 1, error);
   case SpvOpGroupDecorate:
      return annotate_group(scan, instr, 1, error);
   case SpvOpGroupMemberDecorate:
      return annotate_group(scan, instr, 2, error);
   case SpvOpConstantComposite:
   case SpvOpSpecConstantComposite:
   case SpvOpSpecConstantOp:
      util_dynarray_append(&scan->expressions, instr[2]);
      return true;
   case SpvOpFunction:
   case SpvOpFunctionEnd:
      if (scan->in_function != (agxc_spirv_opcode(instr) == SpvOpFunctionEnd))
         return agxc_fail(error, "the functions' starts and ends do not match");

      scan->in_function = !scan->in_function;
      return true;
   default:
      return true;
   }
}

/* This waits for the whole scan, since a variable that points to itself is
 * declared after its initializer.
 */
static void
find_addresses(struct scan *scan)
{
   struct agxc_spirv_module *module = scan->module;

   util_dynarray_foreach(&scan->expressions, uint32_t, id) {
      const uint32_t *instr = module->ids[*id].declaration;

      for (struct agxc_spirv_operands o = agxc_spirv_operands(module, instr);
           agxc_next_spirv_operand(&o);) {
         module->ids[*id].holds_address |=
            instr[o.index] < module->id_bound &&
            module->ids[instr[o.index]].holds_address;
      }
   }
}

static bool
scan_instrs(struct scan *scan, struct agxc_error *error)
{
   const uint32_t *words = scan->module->words;
   size_t end = scan->module->word_count;

   for (size_t at = AGXC_SPIRV_HEADER_WORDS; at < end;
        at += agxc_spirv_length(&words[at])) {
      if (agxc_spirv_length(&words[at]) == 0)
         agxc_fail(error, "its length is 0; the module is corrupt");
      else if (agxc_spirv_length(&words[at]) > end - at)
         agxc_fail(error,
                   "the module ends inside it; it is truncated or corrupt");
      else if (scan_instr(scan, &words[at], error))
         continue;

      return agxc_spirv_fail(scan->module, &words[at], error, error->message);
   }

   if (scan->module->other_entry && !scan->entries.size) {
      return agxc_fail(
         error,
         "%s is not supported: other stages than compute need a driver's "
         "lowering, which only agx_compile can run",
         spirv_executionmodel_to_string(scan->module->other_entry[1]));
   }

   if (!scan->entries.size)
      return agxc_fail(error, "the SPIR-V module has no entry point");

   util_dynarray_foreach(&scan->entries, struct agxc_spirv_entry, entry) {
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

   if (bytes.size % 4 ||
       bytes.size < AGXC_SPIRV_HEADER_WORDS * sizeof(uint32_t)) {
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

static struct agxc_spirv_module *
scan_module(void *mem_ctx, struct agxc_bytes bytes, bool all_stages,
            struct agxc_error *error)
{
   struct agxc_spirv_module *module =
      rzalloc(mem_ctx, struct agxc_spirv_module);
   struct scan scan = {module, linear_context(module)};

   module->has_all_stages = all_stages;
   util_dynarray_init(&module->requirements, module);
   util_dynarray_init(&scan.expressions, module);
   util_dynarray_init(&scan.entries, module);
   util_dynarray_init(&scan.spec_constants, module);

   if (!read_header(module, bytes, error) || !scan_instrs(&scan, error)) {
      ralloc_free(module);
      return NULL;
   }

   find_addresses(&scan);

   module->entries = scan.entries.data;
   module->entry_count =
      util_dynarray_num_elements(&scan.entries, struct agxc_spirv_entry);
   module->spec_constants = scan.spec_constants.data;
   module->spec_constant_count = util_dynarray_num_elements(
      &scan.spec_constants, struct agxc_spirv_spec_constant);
   return module;
}

struct agxc_spirv_module *
agxc_scan_spirv(void *mem_ctx, struct agxc_bytes bytes,
                struct agxc_error *error)
{
   return scan_module(mem_ctx, bytes, false, error);
}

struct agxc_spirv_module *
agxc_scan_all_stages(void *mem_ctx, struct agxc_bytes bytes,
                     struct agxc_error *error)
{
   return scan_module(mem_ctx, bytes, true, error);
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

   agxc_fail(error, "no %sentry point '%s'; the module has:",
             module->has_all_stages ? "" : "compute ", choice);
   for (unsigned i = 0; i < MIN2(module->entry_count, 32); ++i)
      agxc_fail(error, "%s %s", error->message, module->entries[i].name);

   return NULL;
}

uint32_t
agxc_spirv_word(const struct agxc_spirv_module *module, uint32_t id,
                unsigned index)
{
   const uint32_t *instr = agxc_spirv_instr(module, id);
   if (!instr)
      return 0;

   if (index == 0)
      return agxc_spirv_opcode(instr);

   return index < agxc_spirv_length(instr) ? instr[index] : 0;
}

uint32_t
agxc_spirv_parameter(const struct agxc_spirv_module *module, uint32_t function,
                     unsigned index)
{
   const uint32_t *instr = agxc_spirv_instr(module, function);

   /* The scan has made sure that the function ends. */
   for (; agxc_spirv_opcode(instr) != SpvOpFunctionEnd;
        instr += agxc_spirv_length(instr)) {
      if (agxc_spirv_opcode(instr) == SpvOpFunctionParameter && index-- == 0)
         return instr[2];
   }

   return 0;
}

const char *
agxc_spirv_name(const struct agxc_spirv_module *module, uint32_t id)
{
   if (id >= module->id_bound)
      return "";

   for (const struct agxc_spirv_annotation *a = module->ids[id].annotations; a;
        a = a->next) {
      if (agxc_spirv_opcode(a->instr) == SpvOpName && string_at(a->instr, 2))
         return string_at(a->instr, 2);
   }

   return "";
}

const char *
agxc_spirv_extended_set(const struct agxc_spirv_module *module,
                        const uint32_t *instr)
{
   bool is_extended =
      agxc_spirv_opcode(instr) == SpvOpExtInst ||
      agxc_spirv_opcode(instr) == SpvOpExtInstWithForwardRefsKHR;

   if (!is_extended || agxc_spirv_length(instr) < 5 ||
       agxc_spirv_word(module, instr[3], 0) != SpvOpExtInstImport)
      return "";

   const char *name = string_at(agxc_spirv_instr(module, instr[3]), 2);
   return name ? name : "";
}

bool
agxc_spirv_fail(const struct agxc_spirv_module *module, const uint32_t *instr,
                struct agxc_error *error, const char *cause)
{
   return agxc_fail(error, "byte %td: %s: %s", (instr - module->words) * 4,
                    spirv_op_to_string(agxc_spirv_opcode(instr)), cause);
}
