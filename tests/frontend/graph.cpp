/* SPDX-License-Identifier: MIT */

#include "graph.h"

#include <algorithm>
#include <sstream>

#include "agxc/nir.h"
#include "compat/validate.h"

namespace {

constexpr uint32_t UNDEFINED = 0xdead;

/* A lane may loop for ever. */
constexpr size_t MAX_TRACE = 400;

/* Only what has an effect advances the time, so a test may be made early. */
bool
decision(unsigned node, unsigned lane, size_t time)
{
   const uint32_t key[] = {node, lane, uint32_t(time)};
   return _mesa_hash_data(key, sizeof(key)) & 1;
}

uint32_t
node_value(unsigned node, size_t time)
{
   return 100 * time + node;
}

uint32_t
evaluate(nir_op op, uint32_t x, uint32_t y)
{
   switch (op) {
   case nir_op_iadd:
      return x + y;
   case nir_op_iand:
      return x & y;
   case nir_op_ieq:
      return x == y;
   case nir_op_ult:
      return x < y;
   case nir_op_inot:
      return !x;
   default:
      EXPECT_TRUE(nir_op_is_vec_or_mov(op) || op == nir_op_u2u16);
      return x;
   }
}

} // namespace

Graph::Graph()
{
   glsl_type_singleton_init_or_ref();

   auto observe = [this](nir_def *value) { nir_store_preamble(b, value); };
   auto parameter = [=](unsigned components, unsigned bits) {
      return [=](auto) {
         nir_def *placeholder = nir_undef(b, components, bits);

         util_dynarray_append(&current->built->parameters, placeholder);
         observe(placeholder);
      };
   };

   /* Each predecessor passes its value, plus the parameter's number. */
   words["phi"] = parameter(1, 32);
   words["phi16"] = parameter(1, 16);
   words["phi32x2"] = parameter(2, 32);

   words["use"] = [=](auto name) { observe(node(name).value); };
   words["get"] = [=](auto name) {
      observe(nir_load_deref(b, variable(name)));
   };
   words["set"] = [this](auto name) {
      nir_store_deref(b, variable(name), nir_replicate(b, current->value, 2),
                      3);
   };
   words["barrier"] = [this](auto) { nir_barrier(b); };

   /* The node starts a loop that ends at another, as SPIR-V declares. */
   words["until"] = [this](auto name) {
      current->built->declares_loop = true;
      current->built->loop_ends[1] = node(name).built;
   };
}

Graph::~Graph()
{
   ralloc_free(b->shader);
   glsl_type_singleton_decref();
}

Node &
Graph::node(const std::string &name)
{
   return nodes[numbers.at(name)];
}

nir_deref_instr *
Graph::variable(const std::string &name)
{
   nir_variable *&var = variables[name];

   if (!var)
      var = nir_local_variable_create(b->impl, glsl_uvec2_type(), name.c_str());

   return nir_build_deref_var(b, var);
}

void
Graph::parse(const std::string &text)
{
   std::istringstream lines(source = text);

   nodes.clear();
   numbers.clear();
   variables.clear();

   for (std::string line, word; std::getline(lines, line, ';');) {
      std::istringstream stream(line);
      Node &added = nodes.emplace_back();

      stream >> added.name;
      numbers[added.name] = nodes.size() - 1;

      while (stream >> word && word != ">") {
         size_t open = word.find('(');

         added.words.emplace_back(
            word.substr(0, open),
            word.substr(open + 1, word.size() - open - 2));
      }

      while (stream >> word)
         added.targets.push_back(word);
   }
}

void
Graph::close(Node &node)
{
   nir_block *block = nir_start_block(b->impl);

   exec_list_append(&node.built->instrs, &block->instr_list);
   b->cursor = nir_after_block(block);
}

/* A condition is the only ine, and its operand is the node's number. */
void
Graph::connect(Node &from)
{
   agxc_cfg_node *built = from.built;

   for (const std::string &name : from.targets) {
      agxc_cfg_node *target = node(name).built;
      unsigned i = 0;
      nir_def **arguments =
         ralloc_array(built, nir_def *, node(name).words.size());

      util_dynarray_foreach(&target->parameters, nir_def *, like) {
         nir_def *sum =
            nir_u2uN(b, nir_iadd_imm(b, from.value, i), (*like)->bit_size);

         arguments[i++] =
            (*like)->num_components == 2 ? nir_vec2(b, sum, sum) : sum;
      }

      built->edges[built->edge_count++] = {target, arguments};
   }

   if (built->edge_count == 2) {
      nir_def *number = nir_imm_int(b, int(numbers[from.name]));
      built->condition = nir_ine(b, number, number);
   }

   close(from);
}

bool
Graph::structurize(const std::string &text, unsigned max_depth)
{
   ralloc_free(b->shader);
   builder = nir_builder_init_simple_shader(MESA_SHADER_COMPUTE,
                                            &agx_nir_options, "graph");
   parse(text);

   agxc_cfg *cfg = agxc_create_cfg(b->shader);

   for (Node &each : nodes)
      each.built = agxc_add_cfg_node(cfg);

   for (Node &each : nodes) {
      current = &each;
      each.value = nodes[0].value;

      if (each.name[0] != '_') {
         each.value = nir_load_preamble(b, 1, 32);
         nir_intrinsic_set_base(nir_def_as_intrinsic(each.value),
                                int(numbers[each.name]));
      }

      for (auto &[word, argument] : each.words)
         words.at(word)(argument);

      close(each);
   }

   for (Node &each : nodes)
      connect(each);

   if (!agxc_structurize(cfg, b->impl, max_depth))
      return false;

   agxc_error error = {};

   if (!agxc_validate_nir(b->shader, nullptr, &error))
      throw std::runtime_error(text + ": " + error.message);

   code = describe(&b->impl->body).substr(1);
   return true;
}

/* Empty for a guard's */
std::string
Graph::describe(nir_def *condition) const
{
   const nir_alu_instr *alu = nir_def_as_alu(condition);
   auto operand = [&](int i) { return describe(alu->src[i].src.ssa); };

   if (alu->op == nir_op_ine)
      return nodes[nir_src_as_uint(alu->src[0].src)].name;

   if (alu->op == nir_op_iand)
      return "(" + operand(0) + " & " + operand(1) + ")";

   return alu->op == nir_op_inot && operand(0) != "" ? "!" + operand(0) : "";
}

std::string
Graph::describe(nir_instr *instr) const
{
   if (instr->type == nir_instr_type_jump)
      return " break";

   if (instr->type != nir_instr_type_intrinsic)
      return "";

   const nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);
   auto access = [&](const std::string &verb) {
      const nir_variable *var = nir_intrinsic_get_var(intr, 0);
      return verb + "(" + (var && var->name ? var->name : "") + ")";
   };

   switch (intr->intrinsic) {
   case nir_intrinsic_load_preamble:
      return " " + nodes[nir_intrinsic_base(intr)].name;
   case nir_intrinsic_load_deref:
      return access(" get");
   case nir_intrinsic_store_deref:
      return access(nir_src_is_undef(intr->src[1]) ? " kill" : " set");
   default:
      return "";
   }
}

std::string
Graph::describe(exec_list *list) const
{
   std::string text;

   foreach_list_typed(nir_cf_node, part, node, list) {
      if (part->type == nir_cf_node_block) {
         nir_foreach_instr(instr, nir_cf_node_as_block(part))
            text += describe(instr);
      } else if (part->type == nir_cf_node_loop) {
         text += " loop {" + describe(&nir_cf_node_as_loop(part)->body) + " }";
      } else {
         nir_if *nif = nir_cf_node_as_if(part);
         std::string condition = describe(nif->condition.ssa);
         std::string otherwise = describe(&nif->else_list);

         text += condition.empty() ? " guard" : " if " + condition;
         text += " {" + describe(&nif->then_list) + " }";
         text += otherwise.empty() ? "" : " else {" + otherwise + " }";
      }
   }

   return text;
}

std::string
Graph::code_for(const std::string &text)
{
   EXPECT_TRUE(structurize(text)) << text;
   return code;
}

void
Graph::expect_shapes(const std::vector<Shape> &shapes)
{
   for (const Shape &shape : shapes)
      EXPECT_EQ(code_for(shape.graph), shape.code) << shape.graph;
}

unsigned
Graph::count(const std::string &word) const
{
   using Words = std::istream_iterator<std::string>;
   std::istringstream stream(code);

   return std::count(Words(stream), Words(), word);
}

unsigned
Graph::depth() const
{
   unsigned open = 0, deepest = 0;

   for (char letter : code) {
      open += (letter == '{') - (letter == '}');
      deepest = std::max(deepest, open);
   }

   return deepest;
}

unsigned
Graph::live_phis()
{
   nir_opt_dce(b->shader);
   return Listing(nir_shader_as_str(b->shader, b->shader)).count("= phi");
}

Graph::Trace
Graph::walk_graph(unsigned lane)
{
   std::map<std::string, uint32_t> values;
   uint32_t passed = 0;
   Trace trace;

   for (const Node *at = &nodes[0]; trace.size() < MAX_TRACE;) {
      unsigned number = at - nodes.data();
      uint32_t own = node_value(0, 0);

      if (at->name[0] != '_')
         trace.push_back(own = node_value(number, trace.size()));

      values[at->name] = own;

      for (auto &[word, name] : at->words) {
         if (word == "set")
            values[name] = own;
         else if (word == "get" || word == "use")
            trace.push_back(values.emplace(name, UNDEFINED).first->second);
         else if (word.rfind("phi", 0) == 0)
            trace.push_back(passed++);
      }

      if (at->targets.empty())
         break;

      passed = own;
      at = &node(decision(number, lane, trace.size()) ? at->targets.front()
                                                      : at->targets.back());
   }

   return trace;
}

/* Follows the first component of each value. `ways` gets a bit for each side of
 * an if that is taken.
 */
Graph::Trace
Graph::run_code(unsigned lane, std::map<nir_if *, unsigned> &ways) const
{
   std::vector<uint32_t> values(b->impl->ssa_alloc, UNDEFINED);
   std::map<nir_variable *, uint32_t> stored;
   Trace trace;

   auto read = [&](nir_src src) { return values[src.ssa->index]; };
   auto run_intrinsic = [&](nir_intrinsic_instr *intr) {
      if (intr->intrinsic == nir_intrinsic_load_preamble) {
         trace.push_back(values[intr->def.index] =
                            node_value(nir_intrinsic_base(intr), trace.size()));
      } else if (intr->intrinsic == nir_intrinsic_store_preamble) {
         trace.push_back(read(intr->src[0]));
      } else if (intr->intrinsic == nir_intrinsic_store_deref) {
         stored[nir_intrinsic_get_var(intr, 0)] = read(intr->src[1]);
      } else if (intr->intrinsic == nir_intrinsic_load_deref) {
         auto found = stored.emplace(nir_intrinsic_get_var(intr, 0), UNDEFINED);
         values[intr->def.index] = found.first->second;
      }
   };

   for (nir_block *block = nir_start_block(b->impl);
        block != b->impl->end_block && trace.size() < MAX_TRACE;) {
      nir_foreach_instr(instr, block) {
         if (instr->type == nir_instr_type_intrinsic) {
            run_intrinsic(nir_instr_as_intrinsic(instr));
         } else if (instr->type == nir_instr_type_load_const) {
            nir_load_const_instr *constant = nir_instr_as_load_const(instr);
            values[constant->def.index] = constant->value[0].u32;
         } else if (instr->type == nir_instr_type_alu) {
            nir_alu_instr *alu = nir_instr_as_alu(instr);
            uint32_t x = read(alu->src[0].src);
            uint32_t y =
               read(alu->src[nir_op_infos[alu->op].num_inputs - 1].src);

            values[alu->def.index] = alu->op == nir_op_ine
                                        ? decision(x, lane, trace.size())
                                        : evaluate(alu->op, x, y);
         }
      }

      nir_if *nif = nir_block_get_following_if(block);
      bool side = nif && !read(nif->condition);
      nir_block *next = block->successors[side];
      const std::vector<uint32_t> before = values;

      if (nif)
         ways[nif] |= 1 << side;

      nir_foreach_phi(phi, next) {
         values[phi->def.index] =
            before[nir_phi_get_src_from_block(phi, block)->src.ssa->index];
      }

      block = next;
   }

   return trace;
}

unsigned
Graph::expect_same_paths(unsigned lanes)
{
   std::map<nir_if *, unsigned> ways;

   for (unsigned lane = 0; lane < lanes && !HasFailure(); lane++) {
      Trace wanted = walk_graph(lane), found = run_code(lane, ways);

      wanted.resize(std::min(wanted.size(), MAX_TRACE));
      found.resize(std::min(found.size(), MAX_TRACE));
      EXPECT_EQ(found, wanted) << source << "\nbecame " << code;
   }

   return std::count_if(ways.begin(), ways.end(),
                        [](auto way) { return way.second != 3; });
}
