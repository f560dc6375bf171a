/* SPDX-License-Identifier: MIT */

#include <errno.h>
#include <math.h>

#include "frontend/spirv/lower.h"
#include "support/fail.h"
#include "util/strtod.h"

const struct agxc_spirv_spec_constant *
agxc_find_specialized(const struct agxc_spirv_module *module, const char *name,
                      struct agxc_error *error)
{
   int length = (int)strcspn(name, "=");
   char *end;
   unsigned long number = strtoul(name, &end, 10);
   bool numeric = length && end == name + length;

   agxc_fail(error, "no specialization constant '%.*s'; the module has%s",
             length, name, module->spec_constant_count ? "" : " none");

   for (unsigned i = 0; i < module->spec_constant_count; ++i) {
      const struct agxc_spirv_spec_constant *constant =
         &module->spec_constants[i];
      const char *known = agxc_spirv_name(module, constant->id);

      if (numeric ? constant->spec_id == number
                  : length && !strncmp(known, name, length) && !known[length])
         return constant;

      agxc_fail(error, *known ? "%s %u (%s)" : "%s %u%s", error->message,
                constant->spec_id, known);
   }

   return NULL;
}

static bool
parse_bool(const char *text, nir_const_value *value)
{
   /* Mesa reads a Boolean from 32 bits, as Vulkan gives it. */
   value->u32 = !strcmp(text, "true") || !strcmp(text, "1");
   return value->u32 || !strcmp(text, "false") || !strcmp(text, "0");
}

static bool
parse_float(const char *text, unsigned bits, nir_const_value *value)
{
   char *end;
   double number = _mesa_strtod(text, &end);

   *value = nir_const_value_for_float(number, bits);
   return end != text && !*end &&
          !isinf(number) == !isinf(nir_const_value_as_float(*value, bits));
}

/* OpenCL's integer types have no sign, so either range is taken. */
static bool
parse_integer(const char *text, unsigned bits, nir_const_value *value)
{
   int base = strpbrk(text, "xX") ? 16 : 10;
   bool negative = text[0] == '-';
   char *end;

   errno = 0;
   uint64_t magnitude = strtoull(text + negative, &end, base);
   *value =
      nir_const_value_for_raw_uint(negative ? -magnitude : magnitude, bits);

   return !errno && !*end && end != text + negative &&
          !strchr(text + negative, '-') &&
          magnitude <=
             (negative ? BITFIELD64_BIT(bits - 1) : u_uintN_max(bits));
}

bool
agxc_parse_specialization(const struct agxc_spirv_module *module,
                          const char *text,
                          struct nir_spirv_specialization *out,
                          struct agxc_error *error)
{
   const char *equals = strchr(text, '=');
   if (!equals)
      return agxc_fail(error, "expected ID=VALUE, not '%s'", text);

   const struct agxc_spirv_spec_constant *constant =
      agxc_find_specialized(module, text, error);
   if (!constant)
      return false;

   uint32_t type = agxc_spirv_word(module, constant->id, 1);
   SpvOp kind = agxc_spirv_word(module, type, 0);
   unsigned bits = agxc_spirv_word(module, type, 2);
   bool sized = bits == 16 || bits == 32 || bits == 64;

   *out = (struct nir_spirv_specialization){.id = constant->spec_id};

   if (kind == SpvOpTypeBool) {
      return parse_bool(equals + 1, &out->value) ||
             agxc_fail(error, "%s: the constant is true or false", text);
   } else if (kind == SpvOpTypeFloat && sized) {
      return parse_float(equals + 1, bits, &out->value) ||
             agxc_fail(error, "%s: the constant is a %u-bit float", text, bits);
   } else if (kind == SpvOpTypeInt && (sized || bits == 8)) {
      return parse_integer(equals + 1, bits, &out->value) ||
             agxc_fail(error, "%s: the constant is a %u-bit integer", text,
                       bits);
   }

   return agxc_fail(error, "%s: the constant is not a scalar", text);
}
