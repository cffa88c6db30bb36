#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/number_hash.hpp"
#include "model/symbols.hpp"

namespace memprof::readers::hlo {

struct instruction {
  std::string_view encoded;
  std::string_view name;
  std::string_view opcode;
  std::int64_t computation = 0;
};

/// One output of an instruction: all of it, or the member of a tuple that `index` leads to.
struct value {
  instruction const* source = nullptr;
  std::vector<std::int64_t> index{};
};

struct array_shape {
  std::string_view type;
  std::string dimensions;             ///< `[4,128]`
  std::optional<std::int64_t> bytes;  ///< Without padding. Unknown for a tuple or a new type.
};

/// A module's instructions, and the code that each came from. It views the encoded module.
/// All members throw `input_error` or `protozero::exception` if that is damaged.
class program {
 public:
  program(std::string_view module, model::symbols& names);

  /// The id of the computation that the module starts in.
  std::int64_t entry() const { return _entry; }

  instruction const* find(std::int64_t id) const;
  instruction const* find(std::string_view name) const;

  array_shape shape_of(value const& of);

  /// Where `of` came from. The compiler's own copies and fusions lead to what they move or hold.
  model::site site_of(value const& of);

  /// If `of` is an array with a slice replaced, where that slice came from.
  std::optional<model::site> site_of_slice(value const& of);

 private:
  struct computation {
    std::int64_t root = 0;
    instruction const* fusion = nullptr;  ///< The one that it is the body of, if any.
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  void read_stacks(std::string_view tables);
  model::site stated_site(instruction const& of);
  std::span<std::int64_t const> operands(instruction const& of);
  instruction const* operand(instruction const& of, std::int64_t number);
  computation const* body_of(instruction const& fusion) const;
  instruction const* fused_root(value const& of);
  instruction const* moved_by(instruction const& mover);
  model::site any_site_within(instruction const& fusion);

  model::symbols& _names;
  std::int64_t _entry;
  std::vector<instruction> _instructions;
  std::unordered_map<std::int64_t, std::size_t, model::number_hash> _by_id;
  std::unordered_map<std::string_view, std::size_t> _by_name;
  std::unordered_map<std::int64_t, computation, model::number_hash> _computations;
  std::vector<model::stack_id> _stacks{model::stack_id::empty};  ///< By the module's frame id.

  // A loop's state has thousands of members, each of them a buffer, so these are decoded once.
  std::unordered_map<char const*, std::vector<std::string_view>> _tuple_members;
  std::unordered_map<instruction const*, std::vector<std::int64_t>> _operands;
};

}  // namespace memprof::readers::hlo
