#pragma once

#include "questions/command.hpp"
#include "questions/common.hpp"

namespace memprof::questions {

/// What `analyze` and `merge` share.
class summary_command : public command {
 public:
  void add_flags(flag_list& flags) override;

 protected:
  /// How many rows to ask for.
  /// @throws usage_error if a flag has no bearing on the output
  std::size_t rows(request const& call) const;

  outcome present(request const& call, result<pool_summary> answer) const;

 private:
  std::optional<std::size_t> _top;
  bool _each = false;
};

}  // namespace memprof::questions
