/* SPDX-License-Identifier: MIT */

#include "tools/run/bindings.h"

#include "kernel/arguments.h"
#include "kernel/prints.h"
#include "kernel/run.h"
#include "support/fail.h"
#include "support/file.h"
#include "tools/run/slots.h"

#define MAX_BUFFER_BYTES ((size_t)1 << 30)

struct bound *
find_bound(const struct bindings *bindings, struct agxc_slot slot)
{
   for (unsigned i = 0; i < bindings->count; ++i) {
      if (agxc_slots_equal(bindings->slots[i].slot, slot))
         return &bindings->slots[i];
   }

   return NULL;
}

/* Only --value may name a slot again, because a struct's members come one
 * --value at a time.
 */
static void
declare_slots(struct bindings *bindings, const char *option,
              struct agxc_strings list, enum agxc_argument_kind kind)
{
   for (unsigned i = 0; i < list.count; ++i) {
      struct agxc_slot slot;

      if (kind == AGXC_ARGUMENT_VALUE &&
          split_push(bindings->kernel, list.items[i]))
         continue;

      split_slot(bindings->kernel, option, list.items[i], &slot);
      struct bound *bound = find_bound(bindings, slot);

      if (bound && (kind != AGXC_ARGUMENT_VALUE || bound->kind != kind))
         cli_wrong_call("slot %s is given twice", agxc_name_slot(slot).text);

      if (!bound) {
         bound = &bindings->slots[bindings->count++];
         *bound = (struct bound){slot, kind, .alignment = 1};
         util_dynarray_init(&bound->bytes, bindings);
      }
   }
}

static int
compare_slots(const void *first, const void *second)
{
   const struct agxc_slot *a = &((const struct bound *)first)->slot;
   const struct agxc_slot *b = &((const struct bound *)second)->slot;

   if (a->set != b->set)
      return a->set < b->set ? -1 : 1;

   if (a->index != b->index)
      return a->index < b->index ? -1 : 1;

   return a->element < b->element ? -1 : a->element > b->element;
}

/* `view` is left as it is for a raw file. */
static bool
read_array(void *mem_ctx, const char *path, struct agxc_bytes *file,
           struct array_view *view, struct agxc_error *error)
{
   if (!agxc_read_file(mem_ctx, path, MAX_BUFFER_BYTES, file, error))
      return false;

   if (!is_numpy(*file))
      return true;

   void *whole = (void *)file->data;
   bool ok = read_numpy(mem_ctx, file, view, error);

   ralloc_free(whole);
   return ok ||
          agxc_fail(error, "%s: error: %s", input_name(path), error->message);
}

static bool
read_bound(struct bindings *bindings, struct bound *bound, const char *path,
           struct agxc_error *error)
{
   struct agxc_bytes file;

   if (!read_array(bindings, path, &file, &bound->view, error))
      return false;

   /* It is NumPy's default, so it is more often a slip than a choice. */
   if (bound->view.type.kind == VALUE_FLOAT && bound->view.type.size == 8) {
      fprintf(stderr,
              "%s: warning: it holds float64, which the GPU lacks; convert it "
              "with astype(numpy.float32)\n",
              input_name(path));
   }

   bound->path = path;
   bound->bytes.data = (void *)file.data;
   bound->bytes.size = bound->bytes.capacity = file.size;
   return true;
}

static void
pad(struct bound *bound, unsigned alignment)
{
   while (bound->bytes.size % alignment)
      util_dynarray_append(&bound->bytes, (uint8_t){0});

   bound->alignment = MAX2(bound->alignment, alignment);
}

/* Before values of that type are appended */
static void
begin_values(struct bound *bound, struct value_type type)
{
   struct value_type *own = &bound->view.type;

   if (!bound->bytes.size)
      *own = type;
   else if (own->kind != type.kind || own->size != type.size)
      *own = (struct value_type){0};

   pad(bound, type.size);
}

/* "addr:SLOT[,SLOT]...", or "TYPE:LIST" */
static bool
append_text(const struct bindings *bindings, struct bound *bound,
            const char *text, struct agxc_error *error)
{
   struct value_type type;

   if (strncmp(text, "addr:", strlen("addr:"))) {
      if (!scan_type(&text, &type, error))
         return false;

      begin_values(bound, type);
      return *text == ':' ? append_values(&bound->bytes, type, text + 1,
                                          &bound->random, error)
                          : agxc_fail(error, "expected TYPE:VALUES");
   }

   begin_values(bound, (struct value_type){VALUE_HEX, sizeof(uint64_t)});

   for (text += strlen("addr"); *text;) {
      struct agxc_slot slot;

      ++text;
      const struct bound *target = scan_slot(bindings->kernel, &text, &slot)
                                      ? find_bound(bindings, slot)
                                      : NULL;
      if (!target || (*text && *text != ','))
         return agxc_fail(error,
                          "addr takes the slots of buffers that are given");

      uint64_t address = agxc_binding_address(target - bindings->slots);
      util_dynarray_append(&bound->bytes, address);
   }

   return true;
}

static void
apply_value(struct bindings *bindings, const char *text)
{
   struct bound *bound = &bindings->push;
   const char *rest = split_push(bindings->kernel, text);
   struct agxc_error error;

   if (!rest) {
      struct agxc_slot slot;

      rest = split_slot(bindings->kernel, "value", text, &slot);
      bound = find_bound(bindings, slot);
   }

   if (!append_text(bindings, bound, rest, &error))
      cli_wrong_call("--value %s: %s", text, error.message);
}

static void
apply_local_memory(struct bindings *bindings, const char *text)
{
   struct agxc_slot slot;
   const char *rest = split_slot(bindings->kernel, "local-memory", text, &slot);
   uint64_t size;

   if (!cli_scan_number(&rest, AGXC_MAX_THREADGROUP_BYTES, &size) || *rest) {
      cli_wrong_call("--local-memory %s: expected at most %u bytes", text,
                     AGXC_MAX_THREADGROUP_BYTES);
   }

   find_bound(bindings, slot)->local_size = size;
}

/* The bytes that an option such as --save names, and what follows its slot */
static struct bound *
find_result(const struct bindings *bindings, const char *option,
            const char *text, const char **rest)
{
   struct agxc_slot slot;

   *rest = split_slot(bindings->kernel, option, text, &slot);

   struct bound *bound = find_bound(bindings, slot);
   if (!bound || bound->kind == AGXC_ARGUMENT_LOCAL_MEMORY)
      cli_wrong_call("--%s %s: no buffer is given for that slot", option, text);

   return bound;
}

static struct value_type
parse_print_type(const char *text, const char *rest)
{
   struct value_type type;
   struct agxc_error error = {"expected SLOT=TYPE"};

   if (!scan_type(&rest, &type, &error) || *rest)
      cli_wrong_call("--print %s: %s", text, error.message);

   return type;
}

/* SLOT=TYPE[:N[,N]...] */
static void
apply_view(struct bindings *bindings, const char *text)
{
   const char *rest;
   struct bound *bound = find_result(bindings, "view", text, &rest);
   struct array_view view = {0};
   struct agxc_error error = {"expected SLOT=TYPE or SLOT=TYPE:N,N..."};
   bool ok = scan_type(&rest, &view.type, &error);

   while (ok && *rest) {
      ok = *rest++ == (view.axes ? ',' : ':') && view.axes < MAX_ARRAY_AXES &&
           cli_scan_number(&rest, UINT32_MAX, &view.shape[view.axes++]);
   }

   if (!ok)
      cli_wrong_call("--view %s: %s", text, error.message);

   if (!view_fits(&view, bound->bytes.size)) {
      cli_wrong_call("--view %s does not fit the slot's %u bytes", text,
                     bound->bytes.size);
   }

   bound->view = view;
}

/* SLOT=TYPE:LIST, or SLOT=FILE */
static bool
apply_expectation(struct bindings *bindings, const char *text,
                  struct agxc_error *error)
{
   const char *rest;
   struct bound *bound = find_result(bindings, "expect", text, &rest);
   struct array_view view = {bound->view.type};
   struct agxc_bytes values;
   struct value_type listed;
   const char *list = rest;

   if (bound->expected.type.size)
      cli_wrong_call("--expect %s: the slot is expected twice", text);

   if (scan_type(&list, &listed, error) && *list == ':') {
      struct util_dynarray bytes;
      uint64_t random = bound->seed;

      util_dynarray_init(&bytes, bindings);
      if (!append_values(&bytes, listed, list + 1, &random, error))
         cli_wrong_call("--expect %s: %s", text, error->message);

      view.type = listed;
      values = (struct agxc_bytes){bytes.data, bytes.size};
   } else if (read_array(bindings, rest, &values, &view, error)) {
      bound->expected_path = rest;
   } else {
      return false;
   }

   if (!view.type.size)
      cli_wrong_call("--expect %s: give the slot a type with --view", text);

   bound->expected = (struct typed_values){view.type, values.data, values.size};
   return true;
}

/* A list gives the type of both sides. A file may hold a wider one. */
static struct typed_values
actual_values(const struct bound *bound)
{
   return (struct typed_values){bound->expected_path && bound->view.type.size
                                   ? bound->view.type
                                   : bound->expected.type,
                                bound->bytes.data, bound->bytes.size};
}

static bool
check_expected_count(const struct bound *bound, struct agxc_error *error)
{
   struct typed_values actual = actual_values(bound), wanted = bound->expected;

   return !wanted.type.size ||
          (actual.size % actual.type.size == 0 &&
           actual.size * wanted.type.size == wanted.size * actual.type.size) ||
          agxc_fail(error,
                    "slot %s holds %.10g values of %u bytes, but "
                    "%.10g are expected",
                    agxc_name_slot(bound->slot).text,
                    (double)actual.size / actual.type.size, actual.type.size,
                    (double)wanted.size / wanted.type.size);
}

static bool
names_numpy(const char *path)
{
   const char *extension = strrchr(path, '.');
   return extension && !strcasecmp(extension, ".npy");
}

/* Saving a buffer over its own file updates it, as was asked. */
static void
check_save(const struct bindings *bindings,
           const struct binding_options *options, unsigned index)
{
   const char *text = options->saves.items[index], *path, *earlier;
   const struct bound *saved = find_result(bindings, "save", text, &path);

   if (!strcmp(path, "-"))
      return;

   if (names_numpy(path) && !saved->view.type.size)
      cli_wrong_call("--save %s: give the slot a type with --view", text);

   bool clobbers =
      options->push_path && cli_same_file(path, options->push_path);

   for (unsigned i = 0; i < options->sources.count; ++i)
      clobbers |= cli_same_file(path, options->sources.items[i]);

   for (unsigned i = 0; i < bindings->count; ++i) {
      const struct bound *other = &bindings->slots[i];
      clobbers |=
         other != saved && other->path && cli_same_file(path, other->path);
      clobbers |=
         other->expected_path && cli_same_file(path, other->expected_path);
   }

   if (clobbers)
      cli_wrong_call("--save %s would overwrite another input", text);

   for (unsigned i = 0; i < index; ++i) {
      find_result(bindings, "save", options->saves.items[i], &earlier);
      if (cli_same_output(path, earlier))
         cli_wrong_call("--save %s would overwrite another result", text);
   }
}

/* Each slot has a stream of its own, which no other option shifts. */
static void
seed_slots(struct bindings *bindings, unsigned seed)
{
   bindings->push.random = (uint64_t)seed << 32 | UINT32_MAX;

   for (unsigned i = 0; i < bindings->count; ++i) {
      struct agxc_slot slot = bindings->slots[i].slot;

      bindings->slots[i].seed = bindings->slots[i].random =
         (uint64_t)seed << 32 |
         (slot.set << 28 ^ slot.element << 16 ^ slot.index);
   }
}

struct bindings *
make_bindings(void *mem_ctx, const struct agxc_kernel *kernel,
              const struct binding_options *options, struct agxc_error *error)
{
   struct bindings *bindings = rzalloc(mem_ctx, struct bindings);
   struct agxc_slot slot;
   const char *rest;

   bindings->kernel = kernel;
   bindings->slots =
      ralloc_array(bindings, struct bound,
                   options->buffers.count + options->values.count +
                      options->local_memory.count);
   util_dynarray_init(&bindings->push.bytes, bindings);

   /* A buffer's address depends on its position, and a value may hold an
    * address. So sort the slots before reading any value.
    */
   declare_slots(bindings, "buffer", options->buffers, AGXC_ARGUMENT_BUFFER);
   declare_slots(bindings, "value", options->values, AGXC_ARGUMENT_VALUE);
   declare_slots(bindings, "local-memory", options->local_memory,
                 AGXC_ARGUMENT_LOCAL_MEMORY);
   qsort(bindings->slots, bindings->count, sizeof(struct bound), compare_slots);
   seed_slots(bindings, options->seed);

   if (options->push_path &&
       !read_bound(bindings, &bindings->push, options->push_path, error))
      return NULL;

   for (unsigned i = 0; i < options->values.count; ++i)
      apply_value(bindings, options->values.items[i]);

   for (unsigned i = 0; i < options->local_memory.count; ++i)
      apply_local_memory(bindings, options->local_memory.items[i]);

   for (unsigned i = 0; i < options->prints.count; ++i) {
      find_result(bindings, "print", options->prints.items[i], &rest);
      parse_print_type(options->prints.items[i], rest);
   }

   for (unsigned i = 0; i < options->buffers.count; ++i) {
      rest = split_slot(bindings->kernel, "buffer", options->buffers.items[i],
                        &slot);
      if (!read_bound(bindings, find_bound(bindings, slot), rest, error))
         return NULL;
   }

   for (unsigned i = 0; i < options->views.count; ++i)
      apply_view(bindings, options->views.items[i]);

   for (unsigned i = 0; i < options->expectations.count; ++i) {
      if (!apply_expectation(bindings, options->expectations.items[i], error))
         return NULL;
   }

   for (unsigned i = 0; i < options->saves.count; ++i)
      check_save(bindings, options, i);

   return bindings;
}

void
add_arguments_by_position(struct agxc_kernel *kernel,
                          const struct bindings *bindings)
{
   for (unsigned i = 0; i < bindings->count; ++i) {
      const struct bound *bound = &bindings->slots[i];
      struct agxc_argument argument = {bound->kind, bound->slot};
      unsigned alignment = bound->kind == AGXC_ARGUMENT_BUFFER ? 8 : 4;

      argument.size = alignment;

      if (bound->kind == AGXC_ARGUMENT_VALUE) {
         argument.size = bound->bytes.size;
         alignment = bound->alignment;
      }

      agxc_add_argument(kernel, argument, alignment);
   }

   if (bindings->push.bytes.size) {
      struct agxc_argument argument = {AGXC_ARGUMENT_PUSH_CONSTANTS,
                                       .size = bindings->push.bytes.size};
      agxc_add_argument(kernel, argument, 8);
   }
}

/* Gives a value the padding that ends a struct or a vector of three. */
static void
pad_value(struct bound *bound, const struct agxc_argument *argument)
{
   unsigned size = bound->bytes.size;
   bool is_vec3 = size == 3 * bound->alignment;

   if (bound->kind == AGXC_ARGUMENT_VALUE && size != argument->size &&
       (is_vec3 ? 4 * bound->alignment : align(size, bound->alignment)) ==
          argument->size) {
      pad(bound, argument->size);
      bound->view.axes = 0;
   }
}

bool
bind_launch(struct bindings *bindings, const struct agxc_kernel *kernel,
            struct agxc_launch *launch, struct agxc_error *error)
{
   for (unsigned i = 0; i < kernel->argument_count; ++i) {
      const struct agxc_argument *argument = &kernel->arguments[i];
      struct bound *bound = find_bound(bindings, argument->slot);

      if (bound && argument->kind == AGXC_ARGUMENT_VALUE)
         pad_value(bound, argument);

      if (bound && argument->kind == AGXC_ARGUMENT_LOCAL_MEMORY &&
          bound->kind == AGXC_ARGUMENT_VALUE) {
         return agxc_fail(
            error, "slot %s is local memory; give --local-memory %s=BYTES",
            agxc_name_slot(bound->slot).text, agxc_name_slot(bound->slot).text);
      }
   }

   struct agxc_binding *array =
      ralloc_array(bindings, struct agxc_binding, bindings->count + 1);

   for (unsigned i = 0; i < bindings->count; ++i) {
      const struct bound *bound = &bindings->slots[i];

      array[i] = (struct agxc_binding){bound->slot, bound->bytes.data,
                                       bound->bytes.size + bound->local_size};

      if (!check_expected_count(bound, error))
         return false;
   }

   launch->bindings = array;
   launch->binding_count = bindings->count;

   /* Last, so that the other buffers keep their addresses */
   if (agxc_kernel_prints(kernel)) {
      array[launch->binding_count++] = (struct agxc_binding){
         AGXC_PRINT_SLOT, rzalloc_size(bindings, AGXC_PRINT_BUFFER_BYTES),
         AGXC_PRINT_BUFFER_BYTES};
   }

   launch->push_constants = bindings->push.bytes.data;
   launch->push_constants_size = bindings->push.bytes.size;
   return true;
}

bool
deliver_results(const struct bindings *bindings,
                const struct binding_options *options, struct agxc_error *error)
{
   const char *rest;

   for (unsigned i = 0; i < options->prints.count; ++i) {
      const char *text = options->prints.items[i];
      const struct bound *bound = find_result(bindings, "print", text, &rest);

      printf("slot %s, as %s:\n", agxc_name_slot(bound->slot).text, rest);
      print_values(bound->bytes.data, bound->bytes.size,
                   parse_print_type(text, rest));
   }

   for (unsigned i = 0; i < options->saves.count; ++i) {
      const struct bound *bound =
         find_result(bindings, "save", options->saves.items[i], &rest);

      if (names_numpy(rest)
             ? !write_numpy(rest, &bound->view, bound->bytes.data,
                            bound->bytes.size, error)
             : !agxc_write_file(rest, bound->bytes.data, bound->bytes.size,
                                error))
         return false;
   }

   bool agrees = true;

   for (unsigned i = 0; i < bindings->count; ++i) {
      const struct bound *bound = &bindings->slots[i];
      struct agxc_error mismatch;

      if (!bound->expected.type.size ||
          compare_values(agxc_name_slot(bound->slot).text, actual_values(bound),
                         bound->expected, options->tolerance, &mismatch))
         continue;

      /* The caller reports the last. */
      if (!agrees)
         cli_report(error);

      *error = mismatch;
      agrees = false;
   }

   return agrees;
}
