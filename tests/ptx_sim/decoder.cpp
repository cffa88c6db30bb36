#include "ptx_sim/decoder.hpp"

#include <algorithm>

#include "ptx_sim/stop.hpp"

namespace ptx_sim {
namespace {

std::optional<integer_type> parse_type(std::string_view suffix) {
  if (suffix.size() < 3 || std::string_view{"bsu"}.find(suffix[1]) == std::string_view::npos) {
    return std::nullopt;
  }
  bool const is_signed = suffix[1] == 's';
  std::string_view const width = suffix.substr(2);
  if (width == "8") return integer_type{8, is_signed};
  if (width == "16") return integer_type{16, is_signed};
  if (width == "32") return integer_type{32, is_signed};
  if (width == "64") return integer_type{64, is_signed};
  return std::nullopt;
}

/// Checks an operand against its letter in a form. A literal may stand for a predicate.
bool conform(operand& actual, char letter, bool is_output, program const& kernel) {
  if (actual.kind == operand_kind::constant) {
    if (letter == 'p') {
      bool const truth = kernel.constants[actual.index][0] != 0;
      actual = {operand_kind::predicate, truth ? true_predicate : false_predicate};
    }
    return !is_output;
  }
  return (letter == 'p') == (actual.kind == operand_kind::predicate);
}

}  // namespace

opcode::opcode(std::string_view text) {
  while (!text.empty()) {
    std::string_view const part = text.substr(0, text.find('.', 1));
    if (auto const type = parse_type(part); type && !stem.empty()) {
      types.push_back(*type);
    } else {
      stem += part;
    }
    text.remove_prefix(part.size());
  }
}

bool opcode::take(std::string_view modifier) {
  for (std::size_t at = stem.find(modifier); at != std::string::npos;
       at = stem.find(modifier, at + 1)) {
    std::size_t const end = at + modifier.size();
    if (end == stem.size() || stem[end] == '.') {
      stem.erase(at, modifier.size());
      return true;
    }
  }
  return false;
}

void decode(std::string_view text, std::size_t first_width, program const& kernel,
            instruction& decoded) {
  opcode const code{text};
  operand_shape const shape{first_width, decoded.operand_count};
  std::optional<form> found = decode_arithmetic(code, shape);
  if (!found) found = decode_collective(code, shape);
  if (!found) found = decode_memory_access(code, decoded);
  if (!found) stop("unsupported instruction '{}'", text);

  std::string const letters = std::string{found->outputs}.append(found->inputs);
  bool fits = letters.size() == decoded.operand_count;
  for (std::size_t i = 0; fits && i < letters.size(); ++i) {
    fits = conform(decoded.operands[i], letters[i], i < found->outputs.size(), kernel);
  }
  if (!fits) stop("unsupported operands for '{}'", text);

  decoded.execute = found->execute;
  decoded.flow = found->flow;
  decoded.output_count = static_cast<std::uint8_t>(found->outputs.size());
}

}  // namespace ptx_sim
