/* SPDX-License-Identifier: MIT */

#include "frontend/size_limits.h"

#include "kernel/run.h"
#include "support/fail.h"

/* Of a function, with its calls inlined */
struct size {
   unsigned instrs, blocks, nesting;
   bool complete;
};

struct walk {
   /* From nir_function_impl to struct size */
   struct hash_table *sizes;
   struct agxc_error *error;
};

static const struct size *measure_impl(struct walk *walk,
                                       nir_function_impl *impl, unsigned depth);

static bool
fail_limit(struct walk *walk, unsigned limit, const char *what)
{
   return agxc_fail(walk->error, "the shader has more than the limit of %u %s",
                    limit, what);
}

static bool
measure_block(struct walk *walk, nir_block *block, unsigned depth,
              unsigned outer_depth, struct size *size)
{
   size->blocks++;

   nir_foreach_instr(instr, block) {
      size->instrs++;

      if (instr->type == nir_instr_type_call &&
          nir_instr_as_call(instr)->callee->impl) {
         const struct size *callee =
            measure_impl(walk, nir_instr_as_call(instr)->callee->impl,
                         outer_depth + depth + 1);
         if (!callee)
            return false;

         size->instrs += callee->instrs;
         size->blocks += callee->blocks - 1;
         size->nesting = MAX2(size->nesting, depth + 1 + callee->nesting);
      }

      if (size->instrs > AGXC_MAX_INSTRS)
         return fail_limit(walk, AGXC_MAX_INSTRS, "instructions");
   }

   return size->blocks <= AGXC_MAX_BLOCKS ||
          fail_limit(walk, AGXC_MAX_BLOCKS, "blocks");
}

/* `depth` counts from the function, which is itself called at `outer_depth`. */
static bool
measure_list(struct walk *walk, struct exec_list *list, unsigned depth,
             unsigned outer_depth, struct size *size)
{
   size->nesting = MAX2(size->nesting, depth);

   foreach_list_typed(nir_cf_node, node, node, list) {
      if (outer_depth + size->nesting > AGXC_MAX_NESTING)
         break;

      struct exec_list *first, *second;

      if (node->type == nir_cf_node_if) {
         first = &nir_cf_node_as_if(node)->then_list;
         second = &nir_cf_node_as_if(node)->else_list;
      } else if (node->type == nir_cf_node_loop) {
         first = &nir_cf_node_as_loop(node)->body;
         second = &nir_cf_node_as_loop(node)->continue_list;
      } else if (measure_block(walk, nir_cf_node_as_block(node), depth,
                               outer_depth, size)) {
         continue;
      } else {
         return false;
      }

      if (!measure_list(walk, first, depth + 1, outer_depth, size) ||
          !measure_list(walk, second, depth + 1, outer_depth, size))
         return false;
   }

   return outer_depth + size->nesting <= AGXC_MAX_NESTING ||
          fail_limit(walk, AGXC_MAX_NESTING,
                     "nested branches, loops and calls");
}

static const struct size *
measure_impl(struct walk *walk, nir_function_impl *impl, unsigned depth)
{
   struct hash_entry *entry = _mesa_hash_table_search(walk->sizes, impl);
   struct size *size = entry ? entry->data : rzalloc(walk->sizes, struct size);

   if (!entry) {
      _mesa_hash_table_insert(walk->sizes, impl, size);
      size->complete = measure_list(walk, &impl->body, 0, depth, size);
   } else if (!size->complete) {
      agxc_fail(walk->error, "function '%s' is recursive",
                impl->function->name ? impl->function->name : "");
   }

   return size->complete ? size : NULL;
}

bool
agxc_check_size_limits(nir_shader *nir, struct agxc_error *error)
{
   struct walk walk = {_mesa_pointer_hash_table_create(NULL), error};
   unsigned entry_points = 0;
   bool ok = true;

   nir_foreach_function_impl(impl, nir) {
      entry_points += impl->function->is_entrypoint;
      ok = ok && measure_impl(&walk, impl, 0);
   }

   _mesa_hash_table_destroy(walk.sizes, NULL);

   if (ok && entry_points != 1)
      return agxc_fail(error, "the shader has %u entry points", entry_points);

   return ok;
}

bool
agxc_check_bytes(unsigned size, unsigned limit, const char *what,
                 struct agxc_error *error)
{
   return size <= limit ||
          agxc_fail(error, "%u bytes of %s are more than the limit of %u", size,
                    what, limit);
}

bool
agxc_check_resources(const nir_shader *nir, struct agxc_error *error)
{
   /* A size that is left open, or that the stage lacks, is 0. */
   uint32_t size[3];
   for (unsigned i = 0; i < ARRAY_SIZE(size); ++i)
      size[i] = MAX2(nir->info.workgroup_size[i], 1);

   return agxc_settle_workgroup_size(size, (uint32_t[3]){0}, error) &&
          agxc_check_bytes(nir->info.shared_size, AGXC_MAX_THREADGROUP_BYTES,
                           "shared memory", error) &&
          agxc_check_bytes(nir->scratch_size, AGXC_MAX_PRIVATE_BYTES,
                           "private memory", error);
}
