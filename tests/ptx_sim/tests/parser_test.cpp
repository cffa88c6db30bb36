#include "ptx_sim/parser.hpp"

#include <gtest/gtest.h>

#include <string>

namespace ptx_sim::test {
namespace {

/// Parses a kernel with that body and the registers `%r0` to `%r99` and `%p0`.
program parse(std::string const& body) {
  std::string const text = R"(
.version 9.0
.entry other() { frobnicate; }
.visible .entry kernel(.param .u8 flag, .param .align 8 .b8 pair[16]) {
  .reg .b32 %r<100>;
  .reg .pred %p<1>;
  )" + body + "}";
  return ptx_module{text}.kernel("kernel");
}

TEST(parser, lays_parameters_out_by_alignment_and_ignores_other_kernels) {
  program const kernel = parse("ret;");
  ASSERT_EQ(kernel.parameters.size(), 2U);
  EXPECT_EQ(kernel.parameters[1].offset, 8U);
  EXPECT_EQ(kernel.parameter_bytes, 24U);
}

TEST(parser, values_that_are_never_live_together_share_a_register) {
  std::string chain = "mov.u32 %r0, %tid.x;";
  for (int i = 1; i < 100; ++i) {
    chain += "add.s32 %r" + std::to_string(i) + ", %r" + std::to_string(i - 1) + ", 1;";
  }
  EXPECT_EQ(parse(chain).variable_count, 2U);
}

TEST(parser, a_value_that_a_loop_needs_again_keeps_its_register) {
  program const kernel = parse(R"(
    mov.u32 %r0, 1;
  again:
    add.s32 %r1, %r0, 1;
    add.s32 %r2, %r1, 1;
    @%p0 bra again;)");
  EXPECT_NE(kernel.code[2].operands[0].index, kernel.code[0].operands[0].index);
}

TEST(parser, stops_on_anything_unknown) {
  EXPECT_DEATH(parse("frobnicate.s32 %r0;"), "unsupported instruction 'frobnicate.s32'");
  EXPECT_DEATH(parse("add.sat.s32 %r0, %r1, %r2;"), "unsupported instruction 'add.sat.s32'");
  EXPECT_DEATH(parse("ld.mmio.u32 %r0, [%r1];"), "unsupported instruction 'ld.mmio.u32'");
  EXPECT_DEATH(parse("add.s32 %r0, %r1;"), "unsupported operands for 'add.s32'");
  EXPECT_DEATH(parse("add.s32 %r0, %r1, %p0;"), "unsupported operands");
  EXPECT_DEATH(parse("add.s32 1, %r1, %r2;"), "unsupported operands");
  EXPECT_DEATH(parse("mov.u32 %r0, %clock;"), "unsupported symbol '%clock'");
  EXPECT_DEATH(parse("mov.u32 %r100, 0;"), "unsupported symbol '%r100'");
  EXPECT_DEATH(parse("mov.b32 %r0, 0f3F800000;"), "unsupported literal");
  EXPECT_DEATH(parse("{ .param .b32 argument; }"), "unsupported function call");
  EXPECT_DEATH(parse(".const .b32 table;"), "unsupported directive '.const'");
  EXPECT_DEATH(parse("bra nowhere;"), "unknown label 'nowhere'");
  EXPECT_DEATH(parse("{"), "the PTX ends too early");
}

}  // namespace
}  // namespace ptx_sim::test
