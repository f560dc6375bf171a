/* SPDX-License-Identifier: MIT */

/* A recursive-descent reader for the notation of formula.h. */

#include <stdexcept>
#include <utility>

#include "compiler/nir/nir_builder.h"
#include "formula.h"

namespace {

/* A number has no def until its size is known. */
struct Operand {
   nir_def *def;
   std::string number;
};

struct Attributes {
   unsigned bits = 0, components = 1, fp_math = 0;
   bool no_wrap = false;
   std::map<std::string, int> indices;
};

const std::map<std::string, unsigned> fp_flags = {
   {"exact", nir_fp_exact},
   {"no_contract", nir_fp_no_contract | nir_fp_no_transform},
   {"no_reassoc", nir_fp_no_reassoc | nir_fp_no_transform},
   {"no_transform", nir_fp_no_transform},
   {"ieee", nir_fp_preserve_sz_inf_nan},
};

const std::map<std::string, unsigned> access_flags = {
   {"volatile", ACCESS_VOLATILE},
   {"coherent", ACCESS_COHERENT},
   {"invariant", ACCESS_CAN_REORDER},
   {"speculate", ACCESS_CAN_SPECULATE},
};

template <typename Info, size_t size>
std::map<std::string, unsigned>
by_name(const Info (&infos)[size])
{
   std::map<std::string, unsigned> numbers;

   for (unsigned i = 0; i < size; i++)
      numbers[infos[i].name] = i;

   return numbers;
}

class Reader {
 public:
   Reader(nir_function_impl *impl, const std::string &text)
       : b(nir_builder_at(nir_before_impl(impl))), at(text.c_str())
   {
      declare("p q", 64, nir_intrinsic_load_preamble, 0, 12);
      declare("u v k", 32, nir_intrinsic_load_preamble, 4, 2);
      declare("t", 16, nir_intrinsic_load_preamble, 10, 1);
      declare("x y z w", 32, nir_intrinsic_load_exported_agx, 2, 2);
      declare("r s", 64, nir_intrinsic_load_exported_agx, 12, 4);
      declare("h g", 16, nir_intrinsic_load_exported_agx, 20, 1);
      declare("c d", 1, nir_intrinsic_load_exported_agx, 22, 1);

      advance();
      statements("");
   }

 private:
   void declare(const std::string &letters, unsigned bits, nir_intrinsic_op op,
                int base, int stride)
   {
      for (size_t i = 0; i < letters.size(); i += 2, base += stride) {
         names[letters.substr(i, 1)] = {
            intrinsic(op, {bits, 1, 0, false, {{"base", base}}}, {})};
      }
   }

   /* Returns the token that it leaves. */
   std::string advance()
   {
      while (*at == ' ')
         at++;

      const char *first = at;
      bool is_number = isdigit(*at) || *at == '-';

      if (is_number || isalpha(*at)) {
         for (at++; isalnum(*at) || *at == (is_number ? '.' : '_');)
            at++;
      } else if (*at) {
         at++;
      }

      return std::exchange(token, std::string(first, at));
   }

   bool accept(const char *wanted)
   {
      if (token != wanted)
         return false;

      advance();
      return true;
   }

   [[noreturn]] void fail(const std::string &why) const
   {
      throw std::runtime_error(why + " before: " + token + at);
   }

   void expect(const char *wanted)
   {
      if (!accept(wanted))
         fail(std::string("expected ") + wanted);
   }

   void statements(const char *end)
   {
      while (!accept(end)) {
         if (!accept(";") && !control_flow())
            statement();
      }

      export_results();
   }

   void body()
   {
      expect("{");
      statements("}");
   }

   bool control_flow()
   {
      if (token != "if" && token != "loop" && token != "break")
         return false;

      export_results();

      if (accept("if")) {
         nir_push_if(&b, sized(sum(), 1));
         body();
         nir_push_else(&b, nullptr);
         if (accept("else"))
            body();
         nir_pop_if(&b, nullptr);
      } else if (accept("loop")) {
         nir_loop *loop = nir_push_loop(&b);

         body();
         nir_foreach_phi(phi, nir_loop_first_block(loop)) {
            nir_phi_src *src = nir_phi_instr_add_src(
               phi, nir_loop_last_block(loop), named(back_edges[phi]).def);

            list_addtail(&src->src.use_link, &src->src.ssa->uses);
         }
         nir_pop_loop(&b, loop);
      } else {
         advance();
         nir_jump(&b, nir_jump_break);
      }

      return true;
   }

   void statement()
   {
      if (strncmp(at, " = ", 3) == 0) {
         std::string name = advance();

         advance();
         Operand value = sum();
         names[name] = value;
      } else if (Operand value = sum(); value.def || !value.number.empty()) {
         results.push_back(sized(value, 32));
      }
   }

   /* Exports wait for the block's end, since accesses cannot pass them. */
   void export_results()
   {
      for (nir_def *def : std::exchange(results, {})) {
         intrinsic(nir_intrinsic_export_agx,
                   {0, 1, 0, false, {{"base", next_export}}}, {{def}});
         next_export += align(def->num_components * def->bit_size, 32) / 16;
      }
   }

   Operand sum()
   {
      Operand value = product();

      while (accept("+"))
         value = {alu(nir_op_iadd, {}, {value, product()})};

      return value;
   }

   Operand product()
   {
      Operand value = component();

      while (accept("*"))
         value = {alu(nir_op_imul, {}, {value, component()})};

      return value;
   }

   Operand component()
   {
      Operand value = primary();

      if (!accept("."))
         return value;

      return {nir_channel(&b, value.def, std::string("xyzw").find(advance()))};
   }

   Operand primary()
   {
      if (accept("(")) {
         Operand value = sum();

         expect(")");
         return value;
      }

      std::string word = advance();

      if (isdigit(word[0]) || word[0] == '-')
         return {nullptr, word};

      if (token != "(" && token != "[")
         return named(word);

      return {word == "phi" ? phi() : call(word)};
   }

   Operand named(const std::string &name) const
   {
      if (!names.count(name))
         fail("no value is named " + name);

      return names.at(name);
   }

   nir_def *sized(const Operand &operand, unsigned bits)
   {
      const char *number = operand.number.c_str();

      if (operand.def)
         return operand.def;

      return strchr(number, '.')
                ? nir_imm_floatN_t(&b, strtod(number, nullptr), bits)
                : nir_imm_intN_t(&b, strtoull(number, nullptr, 0), bits);
   }

   /* In a loop's first block, the second source names a later value. */
   nir_def *phi()
   {
      nir_block *block = nir_cursor_current_block(b.cursor);
      nir_cf_node *previous = nir_cf_node_prev(&block->cf_node);
      nir_phi_instr *phi = nir_phi_instr_create(b.shader);
      nir_def *first = nullptr;

      auto add_source = [&](nir_block *from) {
         b.cursor = nir_after_block(from);
         first = sized(sum(), 32);
         nir_phi_instr_add_src(phi, from, first);
      };

      expect("(");

      if (previous) {
         add_source(nir_if_last_then_block(nir_cf_node_as_if(previous)));
         expect(",");
         add_source(nir_if_last_else_block(nir_cf_node_as_if(previous)));
      } else {
         add_source(
            nir_cf_node_as_block(nir_cf_node_prev(block->cf_node.parent)));
         expect(",");
         back_edges[phi] = advance();
      }

      expect(")");
      nir_def_init(&phi->instr, &phi->def, first->num_components,
                   first->bit_size);
      nir_instr_insert(nir_after_phis(block), &phi->instr);
      b.cursor = nir_after_block(block);
      return &phi->def;
   }

   void read_attribute(Attributes &attributes)
   {
      std::string word = advance();

      if (isdigit(word[0])) {
         size_t end;

         attributes.bits = std::stoi(word, &end);
         if (end < word.size())
            attributes.components = std::stoi(word.substr(end + 1));
      } else if (accept("=")) {
         attributes.indices[word] =
            ops.count(token) ? int(ops.at(advance())) : std::stoi(advance());
      } else if (word == "signed") {
         attributes.indices["sign_extend"] = 1;
      } else if (word == "nuw") {
         attributes.no_wrap = true;
      } else if (fp_flags.count(word)) {
         attributes.fp_math |= fp_flags.at(word);
      } else {
         attributes.indices["access"] |= int(access_flags.at(word));
      }
   }

   nir_def *call(std::string name)
   {
      Attributes attributes;
      std::vector<Operand> operands;

      if (accept("[")) {
         while (!accept("]"))
            read_attribute(attributes);
      }

      for (expect("("); !accept(")"); accept(","))
         operands.push_back(sum());

      if (name == "load" || name == "store")
         name += "_global";

      if (name == "const")
         return sized(operands.at(0), attributes.bits);
      if (name == "undef")
         return nir_undef(&b, 1, 32);
      if (ops.count(name))
         return alu(nir_op(ops.at(name)), attributes, operands);
      if (!intrinsics.count(name))
         fail("no operation is named " + name);

      return intrinsic(nir_intrinsic_op(intrinsics.at(name)), attributes,
                       operands);
   }

   nir_def *alu(nir_op op, const Attributes &attributes,
                const std::vector<Operand> &operands)
   {
      const nir_op_info &info = nir_op_infos[op];
      unsigned common = attributes.bits ? attributes.bits : 32;
      nir_def *sources[NIR_ALU_MAX_INPUTS];

      for (unsigned i = 0; i < info.num_inputs; i++) {
         if (operands.at(i).def &&
             !nir_alu_type_get_type_size(info.input_types[i]))
            common = operands[i].def->bit_size;
      }

      for (unsigned i = 0; i < info.num_inputs; i++) {
         unsigned bits = nir_alu_type_get_type_size(info.input_types[i]);

         sources[i] = sized(operands[i], bits ? bits : common);
      }

      b.fp_math_ctrl = attributes.fp_math;
      nir_def *result = nir_build_alu_src_arr(&b, op, sources);

      nir_def_as_alu(result)->no_unsigned_wrap = attributes.no_wrap;
      return result;
   }

   /* What is not given suits a whole access that is aligned to its element. */
   nir_def *intrinsic(nir_intrinsic_op op, Attributes attributes,
                      const std::vector<Operand> &operands)
   {
      const nir_intrinsic_info &info = nir_intrinsic_infos[op];
      nir_intrinsic_instr *intr = nir_intrinsic_instr_create(b.shader, op);
      unsigned bits = attributes.bits ? attributes.bits : 32;
      unsigned count = attributes.components;

      for (unsigned i = 0; i < info.num_srcs; i++)
         intr->src[i] = nir_src_for_ssa(sized(operands.at(i), 32));

      if (info.has_dest) {
         nir_def_init(&intr->instr, &intr->def, count, bits);
      } else if (info.num_srcs) {
         count = nir_src_num_components(intr->src[0]);
         bits = nir_src_bit_size(intr->src[0]);
      }

      if (info.has_dest ? !info.dest_components
                        : info.num_srcs && !info.src_components[0])
         intr->num_components = count;

      attributes.indices.insert({
         {"align_mul", DIV_ROUND_UP(bits, 8)},
         {"write_mask", BITFIELD_MASK(count)},
         {"format", bits == 8    ? PIPE_FORMAT_R8_UINT
                    : bits == 16 ? PIPE_FORMAT_R16_UINT
                                 : PIPE_FORMAT_R32_UINT},
      });

      for (unsigned i = 0; i < NIR_INTRINSIC_NUM_INDEX_FLAGS; i++) {
         if (info.index_map[i]) {
            intr->const_index[info.index_map[i] - 1] =
               attributes.indices[nir_intrinsic_index_names[i]];
         }
      }

      nir_builder_instr_insert(&b, &intr->instr);
      return nir_instr_def(&intr->instr);
   }

   static inline const auto ops = by_name(nir_op_infos),
                            intrinsics = by_name(nir_intrinsic_infos);

   nir_builder b;
   const char *at;
   std::string token;
   std::map<std::string, Operand> names;
   std::map<nir_phi_instr *, std::string> back_edges;
   std::vector<nir_def *> results;
   int next_export = 2;
};

} // namespace

void
read_formulas(nir_shader *nir, const std::string &text)
{
   nir_function *main = nir_function_create(nir, "main");
   nir_function_impl *impl = nir_function_impl_create(main);

   main->is_entrypoint = true;
   Reader(impl, text);

   nir_opt_copy_prop(nir);
   nir_opt_dce(nir);
   nir_index_ssa_defs(impl);
}
