#include "questions/answers.hpp"
#include "questions/whatif/comparison.hpp"
#include "questions/whatif/fields.hpp"
#include "questions/whatif/text.hpp"

namespace memprof::questions {

using namespace jobs;
using namespace render;

class whatif_command final : public command {
 public:
  description describe() const override {
    return {"whatif", "A PyTorch trace replayed under other allocator settings",
            "snapshot.pickle --allocator expandable_segments:True --capacity 39GiB"};
  }

  void add_flags(flag_list& flags) override {
    flags.texts("--allocator", "CONF", _options.allocators,
                "A value of PYTORCH_CUDA_ALLOC_CONF to try, in place of the usual ones");
  }

  outcome run(request& call) override {
    return outcome_of(call, memprof::whatif(call.input, _options));
  }

  void add_classes(python_classes& classes) const override { classes.add<result<pool_whatif>>(); }

 private:
  whatif_options _options;
};

template std::unique_ptr<command> make<whatif_command>();

}  // namespace memprof::questions

namespace memprof {

result<pool_whatif> whatif(job const& input, whatif_options const& options) {
  jobs::refuse_window(input, "whatif");
  questions::whatif::trial_plan wanted{.capacity = input.capacity_bytes};
  for (auto const& text : options.allocators)
    wanted.allocators.push_back(questions::whatif::parse_settings(text));

  // The capacity is one to try. A recorded peak above it casts no doubt on the trace.
  auto as_recorded = input;
  as_recorded.capacity_bytes.reset();
  return jobs::job_runner{as_recorded}.collect<pool_whatif>(
      [&](replay::selected_trace const& selected, trace_info& trace) {
        return compare_settings(selected, wanted, trace.remark);
      });
}

void write(std::ostream& out, result<pool_whatif> const& answer, output_format format) {
  format == output_format::text ? questions::whatif::write_text(out, answer)
                                : questions::write_data(out, answer, format);
}

}  // namespace memprof
