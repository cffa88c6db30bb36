#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace memprof {

/// Options that differ from their defaults, as the command line would give them.
struct option_list {
  struct option {
    std::string flag;
    std::string value{};

    bool operator==(option const&) const = default;
  };

  std::vector<option> options{};

  bool empty() const { return options.empty(); }
  bool has(std::string_view flag) const;

  /// Like `--by op --gpu-only`.
  std::string text() const;

  bool operator==(option_list const& other) const { return text() == other.text(); }
};

}  // namespace memprof
