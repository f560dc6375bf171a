/* SPDX-License-Identifier: MIT */

#include <cfloat>

#include "half_reference.h"

namespace {

constexpr unsigned widths[] = {2, 3, 4, 8, 16};
constexpr unsigned half_widths[] = {1, 2, 3, 4, 8, 16};
constexpr test_rounding roundings[] = {TEST_DEFAULT, TEST_RTE, TEST_RTZ,
                                       TEST_RTP, TEST_RTN};

/* One vload or vstore */
struct Form {
   bool store;

   /* Of the values in registers */
   unsigned bit_size, width;

   bool half = false, aligned = false;
   test_rounding rounding = TEST_DEFAULT;

   unsigned memory_bits() const
   {
      return half ? 16 : bit_size;
   }

   unsigned stride() const
   {
      return aligned && width == 3 ? 4 : width;
   }

   /* The least that the pointer must be aligned to */
   size_t alignment() const
   {
      return size_t{memory_bits() / 8} * (aligned ? stride() : 1);
   }

   std::string base_name() const
   {
      return std::string(store ? "vstore" : "vload") + (aligned ? "a" : "") +
             (half ? "_half" : "");
   }

   /* What the element that `bits` are loaded or stored as must be */
   uint64_t convert(uint64_t bits) const
   {
      if (half && store)
         return reference_half(float_element(&bits, bit_size, 0), rounding);

      return half ? float_bits(half_value(bits), 32) : bits;
   }
};

std::string
half_kernel_name(const Form &form)
{
   const char *suffixes[] = {"", "_rte", "_rtz", "_rtp", "_rtn"};
   std::string name =
      form.base_name() + (form.width > 1 ? std::to_string(form.width) : "");

   if (!form.store)
      return name;

   return name + suffixes[form.rounding] +
          (form.bit_size == 32 ? "_float" : "_double");
}

/* Every half, the ties between them, the neighbours of both, and extremes */
template <typename Float>
std::vector<Float>
hard_values()
{
   using Limits = std::numeric_limits<Float>;
   const std::vector<double> &halves = half_magnitudes();
   std::vector<Float> values = {Limits::denorm_min(),
                                Limits::min() / 2,
                                Limits::min(),
                                Limits::max(),
                                Limits::infinity(),
                                Limits::quiet_NaN(),
                                FLT_TRUE_MIN,
                                FLT_MIN,
                                FLT_MAX,
                                Limits::signaling_NaN()};

   for (size_t i = 0; i < 2 * halves.size() - 1; ++i) {
      auto value = Float((halves[i / 2] + halves[(i + 1) / 2]) / 2);

      values.push_back(value);
      values.push_back(std::nextafter(value, Float(0)));
      values.push_back(std::nextafter(value, Limits::infinity()));

      /* Off by one bit at each distance, which rounding twice would lose */
      Float nudge = std::ldexp(value, -12 - int(i % (Limits::digits - 12)));
      values.push_back(i / 2 % 2 ? value + nudge : value - nudge);
   }

   for (int e = Limits::min_exponent; e < Limits::max_exponent; ++e)
      values.push_back(std::ldexp(Float(1), e));

   /* The NaNs next to infinity and furthest from it */
   Float infinity = Limits::infinity(), nan;
   for (uint64_t bits : {element(&infinity, sizeof(Float) * 8, 0) + 1,
                         UINT64_MAX >> (65 - sizeof(Float) * 8)}) {
      memcpy(&nan, &bits, sizeof(nan));
      values.push_back(nan);
   }

   for (size_t i = 0, count = values.size(); i < count; ++i)
      values.push_back(-values[i]);

   return values;
}

template <typename Number>
Bytes
as_bytes(const std::vector<Number> &values)
{
   Bytes bytes(values.size() * sizeof(Number));

   memcpy(bytes.data(), values.data(), bytes.size());
   return bytes;
}

const Bytes &
hard_bytes(unsigned bit_size)
{
   static const Bytes floats = as_bytes(hard_values<float>());
   static const Bytes doubles = as_bytes(hard_values<double>());

   return bit_size == 32 ? floats : doubles;
}

/* Some input for a form. Random floats would seldom lie in a half's range. */
Bytes
sample(const Form &form, size_t size)
{
   Bytes bytes = random_bytes(size, form.width);

   if (form.half && form.store) {
      const Bytes &hard = hard_bytes(form.bit_size);
      size_t count = hard.size() * 8 / form.bit_size;

      for (size_t i = 0; i < size * 8 / form.bit_size; ++i) {
         set_element(bytes.data(), form.bit_size, i,
                     element(hard.data(), form.bit_size,
                             (i + form.width) * 104729 % count));
      }
   }

   return bytes;
}

/* Makes each NaN among `count` converted elements the reference's NaN. */
void
unify_nans(const Form &form, uint8_t *results, size_t count)
{
   unsigned bits = form.store ? 16 : 32;

   for (size_t i = 0; form.half && i < count; ++i)
      set_element(results, bits, i, canonical(element(results, bits, i), bits));
}

/* Runs a built-in on as many vectors as `input` holds. The side that is not an
 * array of vectors is aligned as little as it may be.
 */
void
check_kernel(const std::string &name, const Form &form, const Bytes &input)
{
   SCOPED_TRACE(name);

   size_t array_stride = form.width == 3 ? 4 : form.width;
   size_t src_stride = form.store ? array_stride : form.stride();
   size_t dst_stride = form.store ? form.stride() : array_stride;
   unsigned src_bits = form.store ? form.bit_size : form.memory_bits();
   unsigned dst_bits = form.store ? form.memory_bits() : form.bit_size;
   size_t src_offset = form.store ? 0 : form.alignment();
   size_t dst_offset = form.store ? form.alignment() : 0;
   size_t count = input.size() * 8 / src_bits / src_stride;

   Buffer src(SRC, Bytes(src_offset + input.size() + 16));
   Buffer dst(DST, Bytes(dst_offset + (count + 1) * dst_stride * dst_bits / 8));
   Bytes expected = dst.bytes, written = dst.bytes, read = src.bytes;

   std::copy(input.begin(), input.end(), &src.bytes[src_offset]);

   for (size_t i = 0; i < count * form.width; ++i) {
      size_t from = i / form.width * src_stride + i % form.width;
      size_t to = i / form.width * dst_stride + i % form.width;
      const uint64_t marks = UINT64_MAX / 255;

      set_element(&expected[dst_offset], dst_bits, to,
                  form.convert(element(input.data(), src_bits, from)));
      set_element(&written[dst_offset], dst_bits, to, marks);
      set_element(&read[src_offset], src_bits, from, marks);
   }

   Bytes count_bytes(4);
   set_element(count_bytes.data(), 32, 0, count);
   Program::builtin(name).run(
      make_dispatch(count + 5, {DST, dst_offset, SRC, src_offset}, count_bytes),
      {&dst, &src});

   unify_nans(form, &dst.bytes[dst_offset], count * dst_stride);
   EXPECT_TRUE(written_once(dst, expected, written));
   EXPECT_TRUE(read_only_within(src, read));
}

/* Runs a form's builder on a pointer into a space. */
void
check_space(const Form &form, test_space space)
{
   std::string name = form.base_name();
   test_shape value = {form.bit_size, form.width}, offset = {32, 1};
   test_operation operation = {name.c_str(), {}, {value, offset}};

   if (!form.store)
      operation = {name.c_str(), value, {offset}};

   operation.pointee = {form.memory_bits(), 1};
   operation.space = space;
   operation.rounding = form.rounding;

   const Program program(operation);
   size_t start = form.alignment() + 2 * form.stride() * form.memory_bits() / 8;

   for (test_space target : targets_of(space)) {
      SCOPED_TRACE(testing::Message()
                   << name << " of " << form.width << " x " << form.bit_size
                   << " bits in space " << space << ", " << target);

      Buffer memory(DST, random_bytes(TEST_MEMORY_BYTES, 6));
      Bytes expected = memory.bytes, values = sample(form, 128), loaded(128);
      std::vector<test_record> records(1);

      records[0].pointer = form.alignment();
      memcpy(records[0].operands[0], values.data(), values.size());
      set_element(records[0].operands[form.store], 32, 0, 2);
      program.run(records, memory, target);

      for (unsigned i = 0; i < form.width; ++i) {
         if (form.store) {
            set_element(&expected[start], form.memory_bits(), i,
                        form.convert(element(values.data(), form.bit_size, i)));
         } else {
            set_element(
               loaded.data(), form.bit_size, i,
               form.convert(element(&expected[start], form.memory_bits(), i)));
         }
      }

      unify_nans(form, form.store ? &memory.bytes[start] : records[0].result,
                 form.width);
      EXPECT_EQ(memory.bytes, expected);
      EXPECT_EQ(Bytes(records[0].result, records[0].result + 128), loaded);
   }
}

std::vector<Form>
half_forms()
{
   std::vector<Form> forms;

   for (unsigned width : half_widths) {
      for (bool aligned : {false, true}) {
         forms.push_back({false, 32, width, true, aligned});

         for (test_rounding rounding : roundings) {
            forms.push_back({true, 32, width, true, aligned, rounding});
            forms.push_back({true, 64, width, true, aligned, rounding});
         }
      }
   }

   return forms;
}

std::vector<Form>
plain_forms()
{
   std::vector<Form> forms;

   for (unsigned bit_size : {8, 16, 32, 64}) {
      for (unsigned width : widths) {
         forms.push_back({false, bit_size, width});
         forms.push_back({true, bit_size, width});
      }
   }

   return forms;
}

/* Checks every `step`th pair of a form and a space. */
void
check_spaces(const std::vector<Form> &forms, size_t step)
{
   const test_space spaces[] = {TEST_LOCAL, TEST_PRIVATE, TEST_GENERIC};

   for (size_t i = 0; i < forms.size() * 3; i += step)
      check_space(forms[i / 3], spaces[i % 3]);
}

TEST(HalfReference, AgreesWithKnownValues)
{
   EXPECT_EQ(reference_half(1.0, TEST_RTZ), 0x3c00);
   EXPECT_EQ(reference_half(1.0 / 3, TEST_RTE), 0x3555);
   EXPECT_EQ(reference_half(1.0 / 3, TEST_RTP), 0x3556);
   EXPECT_EQ(reference_half(65519.9, TEST_RTE), 0x7bff);
   EXPECT_EQ(reference_half(65520, TEST_RTE), 0x7c00);
   EXPECT_EQ(reference_half(-1e9, TEST_RTP), 0xfbff);
   EXPECT_EQ(reference_half(0x1p-25, TEST_RTE), 0x0000);
   EXPECT_EQ(reference_half(-1e-300, TEST_RTN), 0x8001);
}

TEST(VstoreHalf, RoundsEveryHalfNeighbourAndTie)
{
   for (unsigned bit_size : {32, 64}) {
      for (test_rounding rounding : roundings) {
         Form form = {true, bit_size, 2, true, false, rounding};
         check_kernel(half_kernel_name(form), form, hard_bytes(bit_size));
      }
   }
}

TEST(VloadHalf, WidensEveryHalf)
{
   std::vector<uint16_t> halves(1 << 16);

   for (size_t i = 0; i < halves.size(); ++i)
      halves[i] = i;

   check_kernel("vload_half4", {false, 32, 4, true}, as_bytes(halves));
}

TEST(VectorKernels, EveryTypeAndWidth)
{
   const std::vector<std::pair<std::string, unsigned>> types = {
      {"char", 8},  {"uchar", 8},  {"short", 16}, {"ushort", 16},
      {"int", 32},  {"uint", 32},  {"long", 64},  {"ulong", 64},
      {"half", 16}, {"float", 32}, {"double", 64}};

   for (const Form &form : plain_forms()) {
      for (const auto &[type, bit_size] : types) {
         if (bit_size == form.bit_size) {
            check_kernel(form.base_name() + std::to_string(form.width) + "_" +
                            type,
                         form, sample(form, size_t{37} * 128));
         }
      }
   }
}

TEST(VectorKernels, EveryHalfForm)
{
   for (const Form &form : half_forms())
      check_kernel(half_kernel_name(form), form, sample(form, 1 << 16));
}

TEST(Spaces, SomeForms)
{
   check_spaces(plain_forms(), 5);
   check_spaces(half_forms(), 31);
}

TEST(SpacesLong, EveryPlainForm)
{
   check_spaces(plain_forms(), 1);
}

TEST(SpacesLong, EveryHalfForm)
{
   check_spaces(half_forms(), 1);
}

} // namespace
