/* SPDX-License-Identifier: MIT */

/* A fixture that builds a control flow graph from a text, and structurizes it.
 *
 * In "a > b c; b set(x) > c; c get(x)" the function starts at a, which goes to
 * b if its condition holds and otherwise to c. Each node first does something
 * that cannot be moved and that gives it a value, unless its name starts with
 * an underscore. The words after the name add to that: see Graph::Graph.
 */

#pragma once

#include "../compiler/pass.h"
#include "compiler/nir/nir_builder.h"

extern "C" {
#include "frontend/structurize/structurize.h"
}

struct Node {
   std::string name;
   std::vector<std::pair<std::string, std::string>> words;
   std::vector<std::string> targets;

   agxc_cfg_node *built = nullptr;
   nir_def *value = nullptr;
};

/* A graph, and the code that it should become */
struct Shape {
   std::string graph, code;
};

class Graph : public testing::Test {
 protected:
   Graph();
   ~Graph() override;

   bool structurize(const std::string &text, unsigned max_depth = 250);

   /* Such as "a if !a { b } guard { c } loop { d if d { break } }". A variable
    * shows as set(x) and get(x), and as kill(x) where it is made undefined.
    */
   std::string code_for(const std::string &text);
   void expect_shapes(const std::vector<Shape> &shapes);

   /* Of the last graph's code */
   unsigned count(const std::string &word) const;
   unsigned depth() const;
   unsigned live_phis();

   /* Lanes that decide at random must do in the code what they do in the graph.
    * Returns how many ifs all of them took the same way.
    */
   unsigned expect_same_paths(unsigned lanes = 16);

   nir_deref_instr *variable(const std::string &name);

   std::map<std::string, std::function<void(const std::string &)>> words;
   nir_builder builder = {}, *const b = &builder;
   std::vector<Node> nodes;
   std::string source, code;

   /* While a graph is built */
   Node *current = nullptr;

 private:
   using Trace = std::vector<uint32_t>;

   Node &node(const std::string &name);
   void parse(const std::string &text);
   void close(Node &node);
   void connect(Node &from);
   std::string describe(nir_def *condition) const;
   std::string describe(nir_instr *instr) const;
   std::string describe(exec_list *list) const;
   Trace walk_graph(unsigned lane);
   Trace run_code(unsigned lane, std::map<nir_if *, unsigned> &ways) const;

   std::map<std::string, unsigned> numbers;
   std::map<std::string, nir_variable *> variables;
};
