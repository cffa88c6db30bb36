#pragma once

#include <cstdint>
#include <string_view>

namespace ptx_sim {

/// Splits PTX into words (`ld.global.u32`, `%r1`, `-4`) and single punctuation marks.
class lexer {
 public:
  explicit lexer(std::string_view text) : _rest{text} { advance(); }

  /// The next token, or an empty one at the end.
  std::string_view peek() const { return _next; }

  /// Consumes the next token. Stops at the end of the text.
  std::string_view take();

  /// Consumes the next token if it is `token`.
  bool accept(std::string_view token);

  /// These consume the next token, and stop unless it is what they ask for.
  void expect(std::string_view token);
  std::uint64_t take_integer();

  bool at_integer() const;

 private:
  void advance();

  std::string_view _next;
  std::string_view _rest;
};

}  // namespace ptx_sim
