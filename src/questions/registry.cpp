#include "questions/registry.hpp"

namespace memprof::questions {

std::vector<listed_command> all_commands() {
  std::vector<listed_command> all;
  for_the_cause::add_to(all, "Find the cause");
  for_fitting::add_to(all, "Make it fit");
  for_ci::add_to(all, "Keep it from coming back");
  for_details::add_to(all, "Look closer");
  for_plans::add_to(all, "JAX, TensorFlow and MegEngine");
  for_large_jobs::add_to(all, "Large jobs, and this machine");
  return all;
}

}  // namespace memprof::questions
