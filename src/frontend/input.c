/* SPDX-License-Identifier: MIT */

#include "frontend/input.h"

#include "compat/serialized_header.h"
#include "dump/dump.h"
#include "support/fail.h"

enum agxc_input_kind
agxc_identify_input(struct agxc_bytes bytes)
{
   if (agxc_is_spirv(bytes))
      return AGXC_INPUT_SPIRV;

   if (agxc_is_dump(bytes.data, bytes.size))
      return AGXC_INPUT_STORED;

   if (agxc_is_serialized_nir(bytes.data, bytes.size))
      return AGXC_INPUT_SERIALIZED;

   void *scratch = ralloc_context(NULL);
   struct agxc_nir_dump *dumps;
   unsigned count =
      agxc_find_nir_dumps(scratch, bytes.data, bytes.size, &dumps);

   ralloc_free(scratch);
   return count ? AGXC_INPUT_TEXT : AGXC_INPUT_UNKNOWN;
}

const char *
agxc_describe_mistake(struct agxc_bytes bytes)
{
   static const struct {
      const char *mark;
      bool at_start;
      const char *description;
   } known[] = {
      {"\xff\xfe", true, "UTF-16 text; save it as UTF-8"},
      {"\xfe\xff", true, "UTF-16 text; save it as UTF-8"},
      {"\x1f\x8b", true, "a gzip archive; unpack it first"},
      {"PK\x03\x04", true, "a zip archive; unpack it first"},
      {"BC\xc0\xde", true, "LLVM bitcode; translate it with llvm-spirv"},
      {"OpCapability", false, "SPIR-V assembly; assemble it with spirv-as"},
      {"#version", false, "GLSL source; compile it with glslangValidator -V"},
      {"kernel void", false,
       "OpenCL C source; compile it with clang and llvm-spirv"},
      {"reserved_preamble=", false,
       "a key, which is read when it lies beside its shader"},
   };

   if (!bytes.size)
      return "the input is empty";

   for (unsigned i = 0; i < ARRAY_SIZE(known); ++i) {
      size_t length = strlen(known[i].mark);
      size_t searched = MIN2(bytes.size, known[i].at_start ? length : 65536);

      if (memmem(bytes.data, searched, known[i].mark, length))
         return known[i].description;
   }

   return NULL;
}

static unsigned
find_dumps(void *mem_ctx, struct agxc_input file, const char *choice,
           struct agxc_input **inputs, struct agxc_error *error)
{
   struct agxc_nir_dump *dumps;
   unsigned total =
      agxc_find_nir_dumps(mem_ctx, file.bytes.data, file.bytes.size, &dumps);
   const struct agxc_nir_dump *first =
      choice ? agxc_choose_nir_dump(dumps, total, choice, file.file_name, NULL,
                                    error)
             : dumps;
   unsigned count = !first ? 0 : choice ? 1 : total;

   *inputs = ralloc_array(mem_ctx, struct agxc_input, count);

   for (unsigned i = 0; i < count; ++i) {
      file.dump = &first[i];
      if (total > 1)
         file.label = ralloc_asprintf(mem_ctx, "%td", file.dump - dumps);

      (*inputs)[i] = file;
   }

   return count;
}

/* Entry points of different stages may share a name. */
static const char *
label_entry_point(void *mem_ctx, const struct agxc_spirv_module *module,
                  const struct agxc_spirv_entry *entry)
{
   for (unsigned i = 0; module->has_all_stages && i < module->entry_count;
        ++i) {
      if (&module->entries[i] != entry &&
          !strcmp(module->entries[i].name, entry->name))
         return ralloc_asprintf(mem_ctx, "%td", entry - module->entries);
   }

   return module->entry_count > 1 ? entry->name : NULL;
}

/* `module` is NULL after an error. */
static unsigned
find_entry_points(void *mem_ctx, struct agxc_input file,
                  const struct agxc_spirv_module *module, const char *choice,
                  struct agxc_input **inputs, struct agxc_error *error)
{
   const struct agxc_spirv_entry *first =
      !module  ? NULL
      : choice ? agxc_choose_spirv_entry(module, choice, error)
               : module->entries;
   if (!first)
      return agxc_fail(error, "%s: error: %s", file.file_name, error->message);

   unsigned count = choice ? 1 : module->entry_count;
   *inputs = ralloc_array(mem_ctx, struct agxc_input, count);

   for (unsigned i = 0; i < count; ++i) {
      file.module = module;
      file.entry_point = &first[i];
      file.label = label_entry_point(mem_ctx, module, &first[i]);
      (*inputs)[i] = file;
   }

   return count;
}

unsigned
agxc_find_shaders(void *mem_ctx, const char *file_name, struct agxc_bytes bytes,
                  const char *choice, struct agxc_input **inputs,
                  struct agxc_error *error)
{
   struct agxc_input file = {agxc_identify_input(bytes), file_name, bytes};

   switch (file.kind) {
   case AGXC_INPUT_UNKNOWN: {
      const char *mistake = agxc_describe_mistake(bytes);

      return agxc_fail(
         error, "%s: error: %s", file_name,
         mistake ? mistake
                 : "not SPIR-V, serialized NIR, or text with a NIR dump's "
                   "\"shader:\" line");
   }
   case AGXC_INPUT_TEXT:
      return find_dumps(mem_ctx, file, choice, inputs, error);
   case AGXC_INPUT_SPIRV:
      return find_entry_points(mem_ctx, file,
                               agxc_scan_spirv(mem_ctx, bytes, error), choice,
                               inputs, error);
   default:
      break;
   }

   if (choice && strcmp(choice, "0") && strcmp(choice, "last")) {
      return agxc_fail(error,
                       "%s: error: no shader '%s'; a serialized dump holds "
                       "only shader 0",
                       file_name, choice);
   }

   *inputs = ralloc_memdup(mem_ctx, &file, sizeof(file));
   return 1;
}

unsigned
agxc_find_all_stages(void *mem_ctx, const char *file_name,
                     struct agxc_bytes bytes, const char *choice,
                     struct agxc_input **inputs, struct agxc_error *error)
{
   return find_entry_points(
      mem_ctx, (struct agxc_input){AGXC_INPUT_SPIRV, file_name, bytes},
      agxc_scan_all_stages(mem_ctx, bytes, error), choice, inputs, error);
}

const struct agxc_input *
agxc_find_one_shader(void *mem_ctx, const char *file_name,
                     struct agxc_bytes bytes, const char *choice,
                     const struct agxc_option_names *names,
                     struct agxc_error *error)
{
   struct agxc_input *inputs;
   unsigned count =
      agxc_find_shaders(mem_ctx, file_name, bytes, choice, &inputs, error);

   if (count <= 1)
      return count ? inputs : NULL;

   if (inputs->kind == AGXC_INPUT_TEXT) {
      agxc_choose_nir_dump(inputs->dump, count, NULL, file_name, names, error);
      return NULL;
   }

   agxc_fail(
      error, "%s: error: %u entry points; choose one with %s:", file_name,
      count, names ? names->entry_point : AGXC_OPTION_NAME(names, shader));

   for (unsigned i = 0; i < MIN2(count, 32); ++i)
      agxc_fail(error, "%s %s", error->message, inputs[i].entry_point->name);

   return NULL;
}
