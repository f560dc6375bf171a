/* SPDX-License-Identifier: MIT */

/* What is left of a module's variables, resources and built-ins */

#include "module.h"

namespace {

class Variables : public Module {
 protected:
   Variables()
   {
      declarations = "%array = OpTypeArray %uint %c4;"
                     "%record = OpTypeStruct %uint %array;"
                     "%to_array = OpTypePointer Function %array;"
                     "%to_record = OpTypePointer Function %record;"
                     "%private = OpTypePointer Private %uint;"
                     "%global = OpVariable %private Private %c7;";
      variables = "%i = OpVariable %local Function %c0;"
                  "%a = OpVariable %to_array Function;"
                  "%r = OpVariable %to_record Function;"
                  "%s = OpVariable %to_record Function;";
   }

   static std::string output(const std::string &pointer)
   {
      return "%result = OpLoad %uint " + pointer + "; OpStore %word %result";
   }
};

TEST_F(Variables, ThoseWhoseIndicesTurnOutConstantLeaveMemory)
{
   const std::string element_2 = "%two = OpAccessChain %local %a %c2;";
   const std::string counted =
      "OpBranch %head; %head = OpLabel; OpLoopMerge %end %body None;"
      "OpBranch %test; %test = OpLabel; %n = OpLoad %uint %i;"
      "%more = OpULessThan %bool %n %c4; OpBranchConditional %more %body %end;"
      "%body = OpLabel; %at = OpAccessChain %local %a %n;"
      "%v = OpIAdd %uint %n %c5; OpStore %at %v; %m = OpIAdd %uint %n %c1;"
      "OpStore %i %m; OpBranch %head; %end = OpLabel;";

   for (const std::string &body : {
           output("%global"),
           counted + element_2 + output("%two"),

           /* An index that another array holds */
           "%one = OpAccessChain %local %r %c1 %c1; OpStore %one %c1;"
           "%k = OpLoad %uint %one; %j = OpIAdd %uint %k %k;"
           "%at = OpAccessChain %local %a %j; OpStore %at %c7;" +
              element_2 + output("%two"),

           /* An index in a branch that is never taken */
           element_2 +
              "OpStore %two %c7; %k = OpLoad %uint %i;"
              "%never = OpIEqual %bool %k %c1; OpSelectionMerge %join None;"
              "OpBranchConditional %never %then %join; %then = OpLabel;"
              "%at = OpAccessChain %local %a %x; OpStore %at %c1;"
              "OpBranch %join; %join = OpLabel;" +
              output("%two"),

           /* A copy of the whole */
           "%from = OpAccessChain %local %r %c1 %c3; OpStore %from %c7;"
           "OpCopyMemory %s %r; %to = OpAccessChain %local %s %c1 %c3;" +
              output("%to"),
        }) {
      Listing code = lowered(body);

      EXPECT_COUNT(code, "deref|^loop|^if|decl_var +(INTERP_MODE_NONE|none)", 0)
         << body;
      EXPECT_COUNT(code, "store_shared \\(%[0-9]+ \\(0x7\\)", 1) << body;
   }
}

TEST_F(Variables, AnIndexedMemberDoesNotKeepTheOthersInMemory)
{
   Listing code = lowered(
      "%at = OpAccessChain %local %r %c1 %x; OpStore %at %c1;"
      "%other = OpAccessChain %local %r %c1 %c1; %v = OpLoad %uint %other;"
      "%first = OpAccessChain %local %r %c0; OpStore %first %v;" +
      output("%first"));

   EXPECT_COUNT(code, "deref_struct", 0);
   EXPECT_COUNT(code, "load_deref", 1);
}

TEST_F(Variables, AnIfThatOnlyChoosesAValueBecomesASelect)
{
   auto choice = [](const std::string &value) {
      return "OpSelectionMerge %join None; OpBranchConditional %if %then %join;"
             "%then = OpLabel; %v = " +
             value + "; OpStore %i %v; OpBranch %join; %join = OpLabel;" +
             output("%i");
   };

   EXPECT_COUNT(lowered(choice("OpCopyObject %uint %c3")), "^if", 0);

   /* Preprocessing weighs one that computes. */
   EXPECT_COUNT(lowered(choice("OpIMul %uint %x %x")), "^if", 1);
}

TEST_F(Variables, ATableOfOver32BytesIsConstantData)
{
   variables = "%t = OpVariable %to_table Function %values;";

   for (int words : {8, 9}) {
      declarations = "%length = OpConstant %uint " + std::to_string(words) +
                     "; %table = OpTypeArray %uint %length;"
                     "%to_table = OpTypePointer Function %table;"
                     "%big = OpConstant %uint 0x12345678;"
                     "%values = OpConstantComposite %table " +
                     for_each(2, words, "%c$-1 ") + "%big;";
      lowered("%at = OpAccessChain %local %t %x;" + output("%at"));
      EXPECT_EQ(nir->constant_data_size, words > 8 ? 4u * words : 0);
   }
}

TEST_F(Variables, SharedMemoryHoldsOnlyWhatIsUsedAndIsZeroedOnRequest)
{
   declarations = "%null = OpConstantNull %uint;"
                  "%zeroed = OpVariable %shared Workgroup %null;";
   variables = "";

   EXPECT_COUNT(lowered("%unused = OpLoad %float %real; OpStore %word %x"),
                "barrier", 0);
   EXPECT_EQ(nir->info.shared_size, 4u);

   EXPECT_COUNT(lowered(output("%zeroed")), "barrier", 1);
   EXPECT_EQ(nir->info.shared_size, 8u);
}

class Vulkan : public Module {
 protected:
   Vulkan()
   {
      decorations =
         "OpName %first \"first\"; OpName %pair \"pair\";"
         "OpName %last \"last\";"
         "OpName %pushed \"Pushed\"; OpDecorate %pushed Block;"
         "OpMemberDecorate %pushed 0 Offset 0; OpDecorate %block Block;"
         "OpMemberDecorate %block 0 Offset 0;"
         "OpDecorate %words ArrayStride 4;" +
         binding("first", 0, 1) + binding("unused", 0, 2) +
         binding("pair", 0, 3) + binding("last", 1, 0);
      declarations =
         "%words = OpTypeRuntimeArray %uint; %block = OpTypeStruct %words;"
         "%blocks = OpTypeArray %block %c2; %pushed = OpTypeStruct %uint;"
         "%to_block = OpTypePointer StorageBuffer %block;"
         "%to_blocks = OpTypePointer StorageBuffer %blocks;"
         "%to_word = OpTypePointer StorageBuffer %uint;"
         "%to_pushed = OpTypePointer PushConstant %pushed;"
         "%to_constant = OpTypePointer PushConstant %uint;"
         "%first = OpVariable %to_block StorageBuffer;"
         "%unused = OpVariable %to_block StorageBuffer;"
         "%pair = OpVariable %to_blocks StorageBuffer;"
         "%last = OpVariable %to_block StorageBuffer;"
         "%push = OpVariable %to_pushed PushConstant;";
   }

   static std::string binding(const std::string &name, int set, int index)
   {
      return "OpDecorate %" + name + " DescriptorSet " + std::to_string(set) +
             "; OpDecorate %" + name + " Binding " + std::to_string(index) +
             ";";
   }

   /* From the last buffer to two others */
   const std::string copy =
      "%from = OpAccessChain %to_word %last %c0 %x; %v = OpLoad %uint %from;"
      "%to = OpAccessChain %to_word %pair %c1 %c0 %x; OpStore %to %v;"
      "%also = OpAccessChain %to_word %first %c0 %x; OpStore %also %v;";
};

TEST_F(Vulkan, TheArgumentsAreWhatIsUsedInTheOrderOfTheABI)
{
   const std::string pushed =
      "%k = OpAccessChain %to_constant %push %c0; %u = OpLoad %uint %k;";

   lowered(copy + pushed);
   EXPECT_EQ(arguments(), "first@0+8 pair@8+8 pair@16+8 last@24+8");

   lowered(copy + pushed +
           "OpStore %to %u;"
           "%n = OpArrayLength %uint %last 0; OpStore %also %n");
   EXPECT_EQ(arguments(), "Pushed@0+4 first@8+8 pair@16+8 pair@24+8 last@32+8 "
                          "first@40+4 pair@44+4 pair@48+4 last@52+4");
}

TEST_F(Vulkan, ABufferThatIsOnlyReadMayBeReadInAnyOrder)
{
   EXPECT_COUNT(lowered(copy), "load_global.*reorderable", 1);

   decorations += "OpDecorate %last Coherent;";
   EXPECT_COUNT(lowered(copy), "load_global.*reorderable", 0);
}

TEST_F(Vulkan, AnAccessKeepsItsOffsetAndItsAlignment)
{
   Listing code = lowered("%at = OpAccessChain %to_word %last %c0 %c5;"
                          "%v = OpLoad %uint %at; OpStore %word %v");

   EXPECT_COUNT(code, "load_global.*align_mul=16, align_offset=4", 1);
   EXPECT_COUNT(code, "load_kernel_input", 1);
   EXPECT_COUNT(code, "load_kernel_input.*align_mul=8", 1);

   agxc_preprocess_nir(nir);
   EXPECT_COUNT(Listing(nir_shader_as_str(nir, nir)), "= iadd.*\\(0x14\\)", 1);
}

TEST_F(Module, OnlyAFloatAtomicIsALoop)
{
   capabilities = "OpCapability AtomicFloat32AddEXT;"
                  "OpExtension \"SPV_EXT_shader_atomic_float_add\";";

   Listing code = lowered("%old = OpAtomicIAdd %uint %word %c2 %c0 %x;"
                          "%f = OpBitcast %float %old;"
                          "%sum = OpAtomicFAddEXT %float %real %c2 %c0 %f");

   EXPECT_COUNT(code, "^loop", 1);
   EXPECT_BEFORE(code, "atomic_op=iadd", "^loop");
}

TEST_F(Module, TheShaderKnowsItsSizes)
{
   lowered("OpStore %word %x");

   const shader_info &info = nir->info;

   EXPECT_STREQ(info.name, "main");
   EXPECT_FALSE(info.workgroup_size_variable);
   EXPECT_EQ(nir_static_workgroup_size(nir), 64u);
   EXPECT_EQ(info.api_subgroup_size, 32);
   EXPECT_EQ(info.min_subgroup_size, 32);
   EXPECT_EQ(info.max_subgroup_size, 32);
   EXPECT_FALSE(nir->has_debug_info);

   workgroup_size[0] = 64;
   EXPECT_EQ(refusal(""), "the shader fixes its workgroup size at 8,4,2");

   modes = "OpExecutionMode %main LocalSize 64 1 0;";
   EXPECT_EQ(refusal(""), "the workgroup size is 0 or missing");
}

TEST_F(Module, ASpecializationMustFitItsConstant)
{
   capabilities = "OpCapability Int8; OpCapability Float16;";
   decorations =
      "OpName %s1 \"size\";" + for_each(0, 3, "OpDecorate %s$ SpecId $;");
   declarations =
      "%byte = OpTypeInt 8 0; %half = OpTypeFloat 16;"
      "%s0 = OpSpecConstantTrue %bool; %s1 = OpSpecConstant %uint 1;"
      "%s2 = OpSpecConstant %byte 1; %s3 = OpSpecConstant %half 1;";

   /* The last value counts. */
   const char *given[] = {"1=5", "size=6"};

   request.specializations = {given, 2};
   EXPECT_COUNT(lowered("OpStore %word %s1"), "store_shared.*\\(0x6\\)", 1);

   const std::pair<const char *, uint32_t> accepted[] = {
      {"0=true", 1},    {"0=1", 1},        {"0=false", 0}, {"0=0", 0},
      {"1=010", 10},    {"1=0x1f", 31},    {"2=255", 255}, {"2=-128", 128},
      {"3=-2", 0xc000}, {"3=inf", 0x7c00},
   };
   nir_spirv_specialization parsed;

   for (auto [text, bits] : accepted) {
      ASSERT_TRUE(
         agxc_parse_specialization(request.module, text, &parsed, &error));
      EXPECT_EQ(parsed.value.u32, bits) << text;
   }

   for (const char *text :
        {"1", "=1", "4=1", "siz=1", "0=2", "1=", "1=1z", "1=--1", "2=256",
         "2=-129", "3=", "3=1z", "3=1e9"}) {
      EXPECT_FALSE(
         agxc_parse_specialization(request.module, text, &parsed, &error))
         << text;
   }
}

TEST_F(Kernel, ItsWorkgroupSizeStaysOpenUnlessGiven)
{
   lowered("");
   EXPECT_TRUE(nir->info.workgroup_size_variable);
   EXPECT_EQ(nir->info.stage, MESA_SHADER_COMPUTE);

   workgroup_size[0] = 5;
   workgroup_size[2] = 3;
   lowered("");
   EXPECT_FALSE(nir->info.workgroup_size_variable);
   EXPECT_EQ(nir_static_workgroup_size(nir), 15u);
}

TEST_F(Kernel, ParametersAreLaidOutAsAStruct)
{
   decorations = for_each(0, 3, "OpName %p$ \"p$\";");
   declarations = "%buffer = OpTypePointer CrossWorkgroup %uint;";
   parameter_types = "%uint %shared %uvec3 %buffer";
   parameters =
      "%p0 = OpFunctionParameter %uint; %p1 = OpFunctionParameter %shared;"
      "%p2 = OpFunctionParameter %uvec3; %p3 = OpFunctionParameter %buffer;";

   lowered("OpStore %p1 %p0; OpStore %p3 %x");
   EXPECT_EQ(arguments(), "p0@0+4 p1@4+4 p2@16+16 p3@32+8");
   EXPECT_EQ(nir->info.shared_size, 4u);
}

TEST_F(Kernel, OnlyAnIndexedArrayTakesStackAndOnlyOnce)
{
   capabilities = "OpCapability Int8;";
   declarations = "%array = OpTypeArray %uint %c4; %byte = OpTypeInt 8 0;"
                  "%to_array = OpTypePointer Function %array;"
                  "%bytes = OpTypePointer Function %byte;"
                  "%size = OpConstant %ulong 16;";
   variables = "%a = OpVariable %to_array Function;"
               "%b = OpVariable %to_array Function;";

   const std::string copy =
      "%from = OpAccessChain %local %a %c1; OpStore %from %x;"
      "%pa = OpBitcast %bytes %a; %pb = OpBitcast %bytes %b;"
      "OpCopyMemorySized %pb %pa %size; %at = OpAccessChain %local %b ";
   const std::string use = "; %v = OpLoad %uint %at; OpStore %word %v";

   EXPECT_COUNT(lowered(copy + "%c1" + use), "scratch|deref", 0);
   EXPECT_COUNT(lowered(copy + "%x" + use), "deref|^loop", 0);
   EXPECT_EQ(nir->scratch_size, 16u);
}

TEST_F(Kernel, ConstantDataHoldsOnlyTheTablesThatAreIndexed)
{
   declarations = "%array = OpTypeArray %uint %c3;"
                  "%to_array = OpTypePointer UniformConstant %array;"
                  "%to_word = OpTypePointer UniformConstant %uint;"
                  "%values = OpConstantComposite %array %c4 %c5 %c6;"
                  "%table = OpVariable %to_array UniformConstant %values;";

   const std::string read =
      "%at = OpAccessChain %to_word %table %x; %v = OpLoad %uint %at;";
   const uint32_t values[] = {4, 5, 6};

   lowered(read);
   EXPECT_EQ(nir->constant_data_size, 0u);

   lowered(read + "OpStore %word %v");
   ASSERT_EQ(nir->constant_data_size, sizeof(values));
   EXPECT_EQ(memcmp(nir->constant_data, values, sizeof(values)), 0);
}

TEST_F(Kernel, FloatsAreStrictUnlessTheModuleAllowsLess)
{
   const std::string body =
      "%f = OpLoad %float %real; %sum = OpFAdd %float %f %f;"
      "%quotient = OpFDiv %float %f %sum; OpStore %real %quotient";
   const char *strict = "exact, preserve:sz,inf,nan";

   Listing code = lowered(body);

   EXPECT_COUNT(code, "fadd.*no-reassoc, preserve:sz,inf,nan", 1);
   EXPECT_COUNT(code, std::string("ffma.*") + strict, 2);
   EXPECT_COUNT(code, "frcp.*// preserve", 1);

   modes = "OpExecutionMode %main ContractionOff;";
   decorations = "OpDecorate %quotient FPFastMathMode Fast;";
   code = lowered(body);

   EXPECT_COUNT(code, "ffma", 0);
   EXPECT_COUNT(code, std::string("fadd.*") + strict, 1);
}

} // namespace
