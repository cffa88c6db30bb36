#include "questions/request.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "memprof/errors.hpp"

namespace memprof::questions {

void request::refuse_in(std::initializer_list<std::string_view> forms, bool is_given,
                        std::string_view flag) const {
  if (!is_given || std::ranges::count(forms, form) == 0) return;
  throw usage_error{fmt::format("{} does not apply to this command's {} output", flag, form)};
}

void request::protect(job const& read, input_kind kind) {
  if (!has_output_file()) return;
  refuse_to_overwrite(read, output, kind);
  std::ranges::copy(access_limits_of(read), std::back_inserter(limits));
}

job request::or_largest_plan() const {
  auto other = input;
  other.without_events = fallback_plans::largest;
  return other;
}

job request::with_paths(std::vector<std::string> paths) const {
  auto other = input;
  other.paths = std::move(paths);
  return other;
}

void request::prepare_output(std::string_view written, bool overrules_name) {
  if (written != "pack") protect(input);  // Only `pack_traces` knows what it will write.
  if (!overrules_name) refuse_misleading_name(output, written);
}

}  // namespace memprof::questions
