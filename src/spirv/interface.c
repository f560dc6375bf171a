/* SPDX-License-Identifier: MIT */

/* The rules are those of "Location Assignment" in the Vulkan specification. */

#include "spirv/interface.h"

#include "util/u_math.h"

/* A block that has no location yet, and takes them from its members */
#define NO_LOCATION UINT32_MAX

/* Enough for each location to be reached through several levels of types */
#define MAX_TYPE_VISITS 4096

struct location_walk {
   const struct agxc_spirv_shader *shader;
   struct agxc_spirv_interface interface;
   uint32_t location, component;
   unsigned visits;
};

static void
add_vector(struct location_walk *walk, uint32_t scalar, uint32_t length)
{
   const struct agxc_spirv_module *module = walk->shader->module;
   struct agxc_spirv_interface *interface = &walk->interface;
   bool is_wide = agxc_spirv_word(module, scalar, 2) == 64;
   unsigned end = MIN2(walk->component, 3) + (MIN2(length, 4) << is_wide);
   enum agxc_scalar_kind kind =
      agxc_spirv_word(module, scalar, 0) == SpvOpTypeFloat ? AGXC_SCALAR_FLOAT
      : agxc_spirv_word(module, scalar, 3)                 ? AGXC_SCALAR_SIGNED
                                           : AGXC_SCALAR_UNSIGNED;

   for (unsigned first = 0; first < end && walk->location != NO_LOCATION;
        first += 4) {
      if (walk->location >= AGXC_SPIRV_MAX_LOCATIONS) {
         interface->overflows = true;
         return;
      }

      struct agxc_spirv_location *location =
         &interface->locations[walk->location];

      location->kind = kind;
      location->components = MAX2(location->components, MIN2(end - first, 4));
      interface->mask |= BITFIELD64_BIT(walk->location);
      walk->location++;
   }
}

static void
add_type(struct location_walk *walk, uint32_t type)
{
   const struct agxc_spirv_module *module = walk->shader->module;
   SpvOp opcode = agxc_spirv_word(module, type, 0);
   uint32_t part = agxc_spirv_word(module, type, 2);
   uint32_t count = opcode == SpvOpTypeArray
                       ? agxc_spirv_array_length(walk->shader, type)
                       : agxc_spirv_word(module, type, 3);

   if (++walk->visits > MAX_TYPE_VISITS)
      return;

   if (opcode == SpvOpTypeArray || opcode == SpvOpTypeMatrix) {
      for (uint32_t i = 0; i < count && walk->visits <= MAX_TYPE_VISITS; ++i)
         add_type(walk, part);
   } else if (opcode == SpvOpTypeStruct) {
      for (uint32_t m = 0; (part = agxc_spirv_word(module, type, 2 + m)); ++m) {
         walk->component = 0;
         agxc_spirv_decoration(module, type, m, SpvDecorationLocation,
                               &walk->location);
         agxc_spirv_decoration(module, type, m, SpvDecorationComponent,
                               &walk->component);
         add_type(walk, part);
      }
   } else if (opcode == SpvOpTypeVector) {
      add_vector(walk, part, count);
   } else {
      add_vector(walk, type, 1);
   }
}

/* Whether the variable has an element for each vertex, which takes no room */
static bool
is_per_vertex(const struct agxc_spirv_shader *shader, uint32_t variable,
              SpvStorageClass storage)
{
   SpvExecutionModel model = agxc_spirv_model(shader->entry);
   bool reads_vertices = model == SpvExecutionModelTessellationEvaluation ||
                         model == SpvExecutionModelGeometry;

   return (model == SpvExecutionModelTessellationControl ||
           (reads_vertices && storage == SpvStorageClassInput)) &&
          !agxc_spirv_decoration(shader->module, variable, AGXC_SPIRV_NO_MEMBER,
                                 SpvDecorationPatch, NULL);
}

struct agxc_spirv_interface
agxc_reflect_interface(const struct agxc_spirv_shader *shader,
                       SpvStorageClass storage)
{
   const struct agxc_spirv_module *module = shader->module;
   const uint32_t *instr = shader->entry->instr;
   unsigned name_words = strlen(shader->entry->name) / 4 + 1;
   struct location_walk walk = {shader};

   for (unsigned i = 3 + name_words; i < agxc_spirv_length(instr); ++i) {
      uint32_t variable = instr[i];
      uint32_t type = agxc_spirv_variable_type(module, variable);

      if (agxc_spirv_word(module, variable, 3) != storage)
         continue;

      if (agxc_spirv_word(module, type, 0) == SpvOpTypeArray &&
          is_per_vertex(shader, variable, storage))
         type = agxc_spirv_word(module, type, 2);

      walk.location = NO_LOCATION;
      walk.component = walk.visits = 0;
      agxc_spirv_decoration(module, variable, AGXC_SPIRV_NO_MEMBER,
                            SpvDecorationLocation, &walk.location);
      agxc_spirv_decoration(module, variable, AGXC_SPIRV_NO_MEMBER,
                            SpvDecorationComponent, &walk.component);
      add_type(&walk, type);
   }

   return walk.interface;
}
