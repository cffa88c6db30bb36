#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptx_sim/program.hpp"

namespace ptx_sim {

/// An integer type suffix. `.b32` counts as unsigned.
struct integer_type {
  unsigned bits;
  bool is_signed;
};

/// Calls `visit` with a value of the C++ type for `type`.
template <typename Visit>
auto with_type(integer_type type, Visit const& visit) {
  switch (type.bits) {
    case 8: return type.is_signed ? visit(std::int8_t{}) : visit(std::uint8_t{});
    case 16: return type.is_signed ? visit(std::int16_t{}) : visit(std::uint16_t{});
    case 32: return type.is_signed ? visit(std::int32_t{}) : visit(std::uint32_t{});
    default: return type.is_signed ? visit(std::int64_t{}) : visit(std::uint64_t{});
  }
}

/// An opcode taken apart: `mul.wide.s32` has the stem `mul.wide` and one type.
struct opcode {
  explicit opcode(std::string_view text);

  /// Removes a modifier from the stem, and says whether it was there.
  bool take(std::string_view modifier);

  std::string stem;
  std::vector<integer_type> types;
};

/// One way to run an instruction. Its operands are spelt with a letter each: `v` for a value and
/// `p` for a predicate.
struct form {
  handler execute;
  std::string_view outputs;
  std::string_view inputs;
  control flow = control::none;
};

/// What the parser saw of an instruction's operands.
struct operand_shape {
  std::size_t first_width;  ///< How many registers the first operand names: 2 for `{a, b}`, `a|p`.
  std::size_t count;        ///< How many there are in all.
};

/// The three families of instructions. Each gives nothing for an opcode that it does not know.
std::optional<form> decode_arithmetic(opcode const& code, operand_shape shape);
std::optional<form> decode_collective(opcode const& code, operand_shape shape);
std::optional<form> decode_memory_access(opcode code, instruction& decoded);

/// Completes `decoded`, whose operands are set, from its opcode. Stops if the opcode, a modifier or
/// the kind of an operand is unknown.
void decode(std::string_view text, std::size_t first_width, program const& kernel,
            instruction& decoded);

}  // namespace ptx_sim
