/* SPDX-License-Identifier: MIT */

#include "module.h"

#include <algorithm>
#include <stdexcept>

namespace {

const char vulkan_start[] =
   "OpCapability Shader; %std = OpExtInstImport \"GLSL.std.450\";"
   "OpMemoryModel Logical GLSL450; OpEntryPoint GLCompute %main \"main\";";

const char opencl_start[] =
   "OpCapability Kernel; OpCapability Addresses; OpCapability Linkage;"
   "%std = OpExtInstImport \"OpenCL.std\"; OpMemoryModel Physical64 OpenCL;"
   "OpEntryPoint Kernel %main \"main\";";

const char common_declarations[] =
   "%void = OpTypeVoid; %bool = OpTypeBool; %uint = OpTypeInt 32 0;"
   "%ulong = OpTypeInt 64 0; %float = OpTypeFloat 32;"
   "%uvec3 = OpTypeVector %uint 3; %local = OpTypePointer Function %uint;"
   "%shared = OpTypePointer Workgroup %uint;"
   "%shared_float = OpTypePointer Workgroup %float;"
   "%word = OpVariable %shared Workgroup;"
   "%real = OpVariable %shared_float Workgroup; %fn = OpTypeFunction %void;";

std::vector<uint32_t>
run_assembler(std::string text)
{
   std::replace(text.begin(), text.end(), ';', '\n');

   const std::string command =
      "exec spirv-as --target-env spv1.3 -o - - <<'END'\n" + text + "\nEND";
   FILE *output = popen(command.c_str(), "r");
   std::vector<uint32_t> words;

   for (uint32_t word; output && fread(&word, sizeof(word), 1, output);)
      words.push_back(word);

   if (!output || pclose(output))
      throw std::runtime_error("spirv-as failed on\n" + text);

   return words;
}

} // namespace

Module::Module()
{
   glsl_type_singleton_init_or_ref();
   request.workgroup_size = workgroup_size;
   request.global_offset = global_offset;
}

Module::~Module()
{
   agxc_free_kernel(kernel);
   glsl_type_singleton_decref();
}

void
Module::assemble(const std::string &body)
{
   const bool has_parameters = !parameters.empty();

   words = run_assembler(
      "OpCapability Int64;" + capabilities +
      (is_kernel ? opencl_start : vulkan_start) + modes + decorations +
      common_declarations + for_each(0, 8, "%c$ = OpConstant %uint $;") +
      declarations +
      (has_parameters ? "%own = OpTypeFunction %void " + parameter_types : "") +
      ";" + functions + "%main = OpFunction %void None " +
      (has_parameters ? "%own;" : "%fn;") + parameters + "%start = OpLabel;" +
      variables + "%x = OpLoad %uint %word; %if = OpIEqual %bool %x %c0;" +
      body + "; %kept = OpLoad %uint %word Volatile; OpReturn; OpFunctionEnd");

   agxc_free_kernel(kernel);
   kernel = agxc_create_kernel();
   request.module = agxc_scan_spirv(
      kernel, {(const char *)words.data(), sizeof(words[0]) * words.size()},
      &error);

   if (!request.module)
      throw std::runtime_error(error.message);

   request.entry = request.module->entries;
}

bool
Module::translate(const std::string &body)
{
   assemble(body);
   nir = agxc_translate_spirv(kernel, &request, &error);
   return nir;
}

Listing
Module::printed(bool succeeded) const
{
   if (!succeeded)
      throw std::runtime_error(error.message);

   nir_validate_shader(nir, "after the front end");
   nir_opt_dce(nir);
   return Listing(nir_shader_as_str(nir, nir));
}

Listing
Module::translated(const std::string &body)
{
   return printed(translate(body));
}

Listing
Module::lowered(const std::string &body)
{
   return printed(refusal(body).empty());
}

std::string
Module::refusal(const std::string &body)
{
   return translate(body) && agxc_lower_spirv(nir, &request, kernel, &error)
             ? ""
             : error.message;
}

std::string
Module::arguments() const
{
   std::string all;

   for (unsigned i = 0; i < kernel->argument_count; i++) {
      const agxc_argument &argument = kernel->arguments[i];

      all += (i ? " " : "") + std::string(argument.name) + "@" +
             std::to_string(argument.offset) + "+" +
             std::to_string(argument.size);
   }

   return all;
}
