#include <charconv>

#include "questions/answers.hpp"
#include "questions/predict/fields.hpp"
#include "questions/predict/prediction.hpp"
#include "questions/predict/reading.hpp"
#include "questions/predict/scaling.hpp"

namespace memprof::questions {
namespace {

using namespace predict;

constexpr std::int64_t largest_value = std::int64_t{1} << 24;

void add_count(flag_list& flags, std::string name, std::int64_t& target, std::string help) {
  flags.add(std::move(name), "N", std::move(help), [&target](std::string const& text) {
    target = static_cast<std::int64_t>(flag_list::parse_count(text, 1));
  });
}

void expect_sense(job const& input, predict_options const& options) {
  refuse_window(input, "predict");
  auto const runs = input.paths.size();
  auto const values = options.vary ? options.vary->values : std::vector<std::int64_t>{1};
  if (runs > 3) throw usage_error{"predict takes one to three runs"};
  if (values.size() != runs)
    throw usage_error{"--vary needs one value for each run, like batch=2,4"};
  if (std::set(values.begin(), values.end()).size() < runs)
    throw usage_error{"--vary names a value twice"};
  if (options.to && !options.vary) throw usage_error{"--to needs --vary"};
  auto const is_absurd = [](std::int64_t value) { return value < 1 || value > largest_value; };
  if (std::ranges::any_of(values, is_absurd) || is_absurd(options.to.value_or(1))) {
    throw usage_error{fmt::format("a value must be from 1 to {}", largest_value)};
  }
  if (options.to && options.vary->what == varied_value::quantity::batch &&
      options.changes.micro_batches > options.to) {
    throw usage_error{"--accumulate splits the batch into more parts than it has"};
  }
  if (options.changes.recomputed_layers > 0 && options.changes.recompute.empty())
    throw usage_error{"--layers needs --recompute"};
}

/// Doubles and then halves its way to a value that fits while the next does not.
std::int64_t largest_that(std::int64_t guess, auto is_fine) {
  std::int64_t low = 0;
  auto high = guess;
  for (; is_fine(high); high = std::min(2 * high, largest_value)) {
    low = high;
    if (low == largest_value) return low;
  }
  while (high - low > 1) {
    auto const middle = (low + high) / 2;
    (is_fine(middle) ? low : high) = middle;
  }
  return low;
}

prediction predict_varied(std::vector<run> runs, job const& input, predict_options const& options) {
  scaled_runs const scaled{std::move(runs), *options.vary};
  auto const at = [&](std::int64_t value) {
    return with_changes(scaled.at(value), options.changes);
  };
  auto const top = std::ranges::max(options.vary->values);
  std::optional<std::int64_t> largest;
  if (!options.to || input.capacity_bytes) {
    auto const recorded = at(top);
    auto const limit = room_for(recorded, input.capacity_bytes, options.headroom_bytes).limit;
    if (!limit)
      throw usage_error{"--vary needs --to, or --capacity to find the largest value that fits"};
    if (!recorded.is_lower_bound && !recorded.keeps_growing)
      largest =
          largest_that(top, [&](auto value) { return fits(at(value), *limit).value_or(false); });
  }
  auto const value = options.to.value_or(std::max<std::int64_t>(1, largest.value_or(top)));
  auto const changed = at(value);
  auto made = describe(changed, options.changes,
                       room_for(changed, input.capacity_bytes, options.headroom_bytes));
  made.changes = fmt::format("{} {}{}{}", name_among(options.vary->what, "batch", "length"), value,
                             made.changes.empty() ? "" : ", ", made.changes);
  made.value = value;
  made.largest = largest;
  made.beyond_data = scaled.beyond_data(value);
  made.paired_share = scaled.paired_share();
  return made;
}

}  // namespace

struct predict_command final : command_with<predict_options, predict_result> {
  description describe() const override {
    return {"predict", "The peak of a PyTorch run at another batch or length, or after a change",
            "b2.pickle b4.pickle --vary batch=2,4 --to 16"};
  }

  void add_flags(flag_list& flags) override {
    auto& changes = options.changes;
    flags.add("--vary", "batch|length=LIST",
              "What differs between the runs, with its value in each",
              [this](auto const& text) { options.vary = parse_varied(text); });
    flags.count("--to", options.to, 1, "The value to predict; default: the largest that fits");
    flags.text("--recompute", "GLOB|all", changes.recompute,
               "Checkpoint these layers; all means those that repeat");
    add_count(flags, "--layers", changes.recomputed_layers, "Only the first N of them");
    flags.choice(
        "--optimizer", {"sgd", "sgd-momentum", "adamw", "adamw-fused"}, "In place of the run's own",
        [&changes](std::size_t index) { changes.optimizer = static_cast<optimizer_kind>(index); });
    add_count(flags, "--fully-shard", changes.shards, "With FSDP2 over N ranks");
    flags.choice("--autocast", {"bf16", "fp16"}, "With mixed precision",
                 [&changes](std::size_t /*index*/) { changes.autocast = true; });
    add_count(flags, "--accumulate", changes.micro_batches,
              "Split each batch into N, and add up the gradients");
    flags.text("--allocator", "CONF", changes.allocator, "A value of PYTORCH_CUDA_ALLOC_CONF");
    flags.size("--headroom", options.headroom_bytes, "Of the capacity, for the context and NCCL");
  }

  outcome run(request& call) override {
    auto found = memprof::predict(call.input, options);
    std::vector inputs{found.input};
    return outcome_with(std::move(inputs), std::move(found));
  }
};

template std::unique_ptr<command> make<predict_command>();

}  // namespace memprof::questions

namespace memprof {

using namespace questions;

varied_value parse_varied(std::string_view text) {
  auto const refuse = [text] {
    return usage_error{fmt::format("'{}' is not like batch=2,4 or length=512,1024", text)};
  };
  auto const name = text.substr(0, text.find('='));
  if (name != "batch" && name != "length") throw refuse();
  varied_value varied{name == "batch" ? varied_value::quantity::batch
                                      : varied_value::quantity::length};
  for (auto rest = text.substr(name.size()); varied.values.empty() || !rest.empty();) {
    if (rest.empty() || rest.front() != (varied.values.empty() ? '=' : ',')) throw refuse();
    auto const [end, failure] =
        std::from_chars(rest.begin() + 1, rest.end(), varied.values.emplace_back());
    if (failure != std::errc{}) throw refuse();
    rest = {end, rest.end()};
  }
  return varied;
}

predict_result predict(job const& input, predict_options const& options) {
  expect_sense(input, options);
  memory_watch const watch{input};
  predict_result answer;
  std::vector<run> runs;
  for (auto const& path : input.paths) {
    if (auto read = read_run(input, path, needs_layers(options.changes), answer.input))
      runs.push_back(std::move(*read));
  }
  if (runs.size() < input.paths.size()) return answer;
  auto const formats = [&](auto const& trace) {
    return trace.format != answer.input.traces.front().format;
  };
  if (runs.size() > 1 && std::ranges::any_of(answer.input.traces, formats))
    throw usage_error{"a snapshot cannot be paired with a profiler trace; record the runs alike"};
  if (options.vary) {
    answer.pools.push_back(predict_varied(std::move(runs), input, options));
    return answer;
  }
  auto const changed = with_changes(std::move(runs.front()), options.changes);
  answer.pools.push_back(describe(changed, options.changes,
                                  room_for(changed, input.capacity_bytes, options.headroom_bytes)));
  return answer;
}

}  // namespace memprof
