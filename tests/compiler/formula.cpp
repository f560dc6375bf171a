/* SPDX-License-Identifier: MIT */

#include "formula.h"

#include <algorithm>

#include "compiler/nir/nir.h"

namespace {

std::string
type_of(const nir_def *def)
{
   return std::to_string(def->bit_size) +
          (def->num_components > 1 ? "x" + std::to_string(def->num_components)
                                   : "");
}

std::string
joined(const std::vector<std::string> &parts, const char *between = ", ")
{
   std::string all;

   for (const std::string &part : parts)
      all += (all.empty() ? "" : between) + part;

   return all;
}

bool
is_input(const nir_intrinsic_instr *intr)
{
   return intr->intrinsic == nir_intrinsic_load_exported_agx ||
          intr->intrinsic == nir_intrinsic_load_preamble;
}

/* Writes the lines that `describe` and `test` give, within the control flow. */
struct Outline {
   std::function<std::string(nir_instr *)> describe;
   std::function<std::string(nir_def *)> test;
   std::string text;

   void add(exec_list *list)
   {
      foreach_list_typed(nir_cf_node, node, node, list) {
         if (node->type == nir_cf_node_block) {
            nir_foreach_instr(instr, nir_cf_node_as_block(node))
               add(instr);
         } else if (node->type == nir_cf_node_if) {
            nir_if *branch = nir_cf_node_as_if(node);

            text += "if" + test(branch->condition.ssa) + "\n";
            add(&branch->then_list);
            text += "else\n";
            add(&branch->else_list);
            text += "endif\n";
         } else {
            text += "loop\n";
            add(&nir_cf_node_as_loop(node)->body);
            text += "endloop\n";
         }
      }
   }

   void add(nir_instr *instr)
   {
      std::string line =
         instr->type == nir_instr_type_jump ? "break" : describe(instr);

      text += line.empty() ? "" : line + "\n";
   }
};

class Printer {
 public:
   std::string statement(nir_instr *instr)
   {
      if (instr->type == nir_instr_type_phi) {
         nir_phi_instr *phi = nir_instr_as_phi(instr);
         std::map<unsigned, std::string> sources;
         std::string line = value(&phi->def) + " =";

         nir_foreach_phi_src(src, phi)
            sources[src->pred->index] = value(src->src.ssa);
         for (auto &[block, source] : sources)
            line += " " + source;

         return line;
      }

      if (instr->type != nir_instr_type_intrinsic)
         return "";

      nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);

      if (intr->intrinsic == nir_intrinsic_export_agx)
         return value(intr->src[0].ssa);

      return nir_instr_def(instr) ? "" : call(intr);
   }

   std::string value(nir_def *def)
   {
      std::vector<std::string> parts;

      for (unsigned c = 0; c < def->num_components; c++)
         parts.push_back(value(nir_get_scalar(def, c)));

      return parts.size() > 1 ? "{" + joined(parts) + "}" : parts[0];
   }

 private:
   std::string value(nir_scalar scalar)
   {
      scalar = nir_scalar_chase_movs(scalar);
      nir_instr *instr = nir_def_instr(scalar.def);

      switch (instr->type) {
      case nir_instr_type_load_const:
         return std::to_string(nir_scalar_as_int(scalar));
      case nir_instr_type_alu:
         return call(nir_instr_as_alu(instr), scalar.comp);
      case nir_instr_type_phi:
         return "phi" +
                std::to_string(phis.emplace(instr, phis.size()).first->second);
      case nir_instr_type_intrinsic:
         return call(nir_instr_as_intrinsic(instr)) +
                (scalar.def->num_components > 1
                    ? "." + std::to_string(scalar.comp)
                    : "");
      default:
         return "undef";
      }
   }

   std::string call(nir_alu_instr *alu, unsigned component)
   {
      const nir_op_info &info = nir_op_infos[alu->op];
      std::vector<std::string> sources;
      std::string name = info.name;

      for (unsigned i = 0; i < info.num_inputs; i++) {
         unsigned first = info.input_sizes[i] ? 0 : component;

         for (unsigned c = 0; c < MAX2(info.input_sizes[i], 1u); c++) {
            sources.push_back(value(nir_get_scalar(
               alu->src[i].src.ssa, alu->src[i].swizzle[first + c])));
         }
      }

      if (info.algebraic_properties & NIR_OP_IS_2SRC_COMMUTATIVE)
         std::sort(sources.begin(), sources.begin() + 2);

      if (alu->fp_math_ctrl)
         name += "[fp=" + std::to_string(alu->fp_math_ctrl) + "]";

      return name + (info.output_size > 1 ? std::to_string(component) : "") +
             "(" + joined(sources) + ")";
   }

   std::string call(nir_intrinsic_instr *intr)
   {
      const nir_intrinsic_info &info = nir_intrinsic_infos[intr->intrinsic];
      std::vector<std::string> attributes, sources;

      if (is_input(intr)) {
         return (intr->intrinsic == nir_intrinsic_load_preamble ? "u" : "r") +
                std::to_string(nir_intrinsic_base(intr));
      }

      if (info.has_dest)
         attributes.push_back(type_of(&intr->def));

      for (unsigned i = 0; i < NIR_INTRINSIC_NUM_INDEX_FLAGS; i++) {
         int index =
            info.index_map[i] ? intr->const_index[info.index_map[i] - 1] : 0;

         if (index) {
            attributes.push_back(nir_intrinsic_index_names[i] +
                                 ("=" + std::to_string(index)));
         }
      }

      for (unsigned i = 0; i < info.num_srcs; i++)
         sources.push_back(value(intr->src[i].ssa));

      return info.name + ("[" + joined(attributes, " ")) + "](" +
             joined(sources) + ")";
   }

   std::map<nir_instr *, size_t> phis;
};

std::string
name_and_type(nir_instr *instr)
{
   const nir_def *data = nir_instr_def(instr);
   std::string name;

   if (instr->type == nir_instr_type_phi) {
      name = "phi";
   } else if (instr->type == nir_instr_type_alu) {
      nir_op op = nir_instr_as_alu(instr)->op;

      name = nir_op_is_vec_or_mov(op) ? "" : nir_op_infos[op].name;
   } else if (instr->type == nir_instr_type_intrinsic) {
      nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);

      if (!is_input(intr) && intr->intrinsic != nir_intrinsic_export_agx)
         name = nir_intrinsic_infos[intr->intrinsic].name;
      if (!data && intr->num_components)
         data = intr->src[0].ssa;
   }

   return data && !name.empty() ? name + "." + type_of(data) : name;
}

} // namespace

std::string
print_formulas(nir_shader *nir)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);
   Printer printer;
   Outline outline = {
      [&](nir_instr *instr) { return printer.statement(instr); },
      [&](nir_def *condition) { return " " + printer.value(condition); }, ""};

   nir_index_blocks(impl);
   outline.add(&impl->body);
   return outline.text;
}

Listing
list_instructions(nir_shader *nir)
{
   Outline outline = {name_and_type, [](nir_def *) { return ""; }, ""};

   outline.add(&nir_shader_get_entrypoint(nir)->body);
   return Listing(outline.text);
}

std::string
repeat(int count, const std::string &text, int first, int step)
{
   std::string all;

   for (int i = 0; i < count; i++)
      all += for_each(first + i * step, first + i * step, text);

   return all;
}

nir_shader *
OnFormulas::read(const std::string &text)
{
   start();

   nir_shader *nir = shim_nir(shim.get());

   nir->scratch_size = scratch_bytes;
   nir->info.shared_size = shared_bytes;
   nir->info.internal = internal;
   read_formulas(nir, given + text);
   return nir;
}

nir_shader *
OnFormulas::transformed(const std::string &text)
{
   nir_shader *nir = read(text);

   progress = shim_run_nir_steps(shim.get(), steps);
   return nir;
}

void
OnFormulas::expect_rewrites(std::initializer_list<Rewrite> rewrites)
{
   for (const Rewrite &rewrite : rewrites) {
      const std::string expected = print_formulas(read(rewrite.after));

      EXPECT_EQ(formulas(rewrite.before), expected)
         << "from " << given << rewrite.before;
   }
}

void
OnFormulas::expect_unchanged(std::initializer_list<std::string> texts)
{
   for (const std::string &text : texts)
      expect_rewrites({{text, text}});
}

std::string
OnFormulas::formulas(const std::string &text)
{
   return print_formulas(transformed(text));
}

Listing
OnFormulas::instructions(const std::string &text)
{
   return list_instructions(transformed(text));
}

std::string
OnFormulas::sequence(const std::string &pattern, const std::string &text)
{
   const Listing all = instructions(text), others = all.without(pattern);
   std::vector<std::string> matches;
   auto other = others.lines.begin();

   for (const std::string &line : all.lines) {
      if (other != others.lines.end() && line == *other)
         other++;
      else
         matches.push_back(line);
   }

   return joined(matches, " ");
}

Outcome
OnFormulas::outcome_of(const std::string &text)
{
   read(text);
   require(shim_run(shim.get(), "lower", "emit"));
   return simulate();
}

void
OnFormulas::expect_same_without(const char *pass, const std::string &text)
{
   settings.disable = pass;
   Outcome plain = outcome_of(text);

   settings.disable = nullptr;
   Outcome optimized = outcome_of(text);

   EXPECT_FALSE(plain.halves.empty()) << "the shader exports nothing";
   EXPECT_TRUE(optimized.halves == plain.halves) << text;
   EXPECT_TRUE(optimized.memory == plain.memory) << text;
}
