#include "model/limits.hpp"

#include "memprof/errors.hpp"

namespace memprof::model {

std::string limit::statement() const { return std::to_string(figure).append(" ").append(words); }

std::string limit::refusal() const { return std::string{cause} + ": more than " + statement(); }

void limit::refuse(std::string_view advice) const {
  throw input_error{refusal().append(advice.empty() ? "" : "; ").append(advice)};
}

}  // namespace memprof::model
