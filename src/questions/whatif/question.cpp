#include "questions/answers.hpp"
#include "questions/whatif/comparison.hpp"
#include "questions/whatif/fields.hpp"

namespace memprof::questions {

struct whatif_command final : command_with<whatif_options, result<pool_whatif>> {
  description describe() const override {
    return {"whatif", "A PyTorch trace replayed under other allocator settings",
            "snapshot.pickle --allocator expandable_segments:True --capacity 39GiB"};
  }

  void add_flags(flag_list& flags) override {
    flags.texts("--allocator", "CONF", options.allocators,
                "A value of PYTORCH_CUDA_ALLOC_CONF to try, in place of the usual ones");
  }

  outcome run(request& call) override {
    // Here the capacity is what the allocator may reserve, which is less than a card has.
    constexpr std::int64_t for_the_context = 1 << 30;
    bool const is_of_a_card = call.input.capacity_is_of_a_card;
    if (is_of_a_card)
      call.input.capacity_bytes = call.input.capacity_bytes.value_or(0) - for_the_context;
    auto made = outcome_of(call, memprof::whatif(call.input, options));
    if (is_of_a_card) made.notes.emplace_back("1 GiB of the card is left for the CUDA context");
    return made;
  }
};

template std::unique_ptr<command> make<whatif_command>();

}  // namespace memprof::questions

namespace memprof {

using namespace questions;
using namespace questions::whatif;

result<pool_whatif> whatif(job const& input, whatif_options const& options) {
  refuse_window(input, "whatif");
  trial_plan wanted{.capacity = input.capacity_bytes};
  for (auto const& text : options.allocators) wanted.allocators.push_back(parse_settings(text));

  // The capacity is one to try. A recorded peak above it casts no doubt on the trace.
  auto as_recorded = input;
  as_recorded.capacity_bytes.reset();
  return job_runner{as_recorded}.collect<pool_whatif>(
      [&](selected_trace const& selected, trace_info& trace) {
        return compare_settings(selected, wanted, trace.remark);
      });
}

}  // namespace memprof
