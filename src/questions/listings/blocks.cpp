#include "questions/answers.hpp"
#include "questions/listings/fields.hpp"
#include "questions/listings/text.hpp"
#include "replay/blocks/block_lister.hpp"

namespace memprof::questions {

using namespace jobs;
using namespace replay;

namespace {

std::vector<pool_blocks> find_blocks(selected_trace const& selected,
                                     blocks_options const& options) {
  auto const window = selected.window;
  auto const has_name = [&](std::string_view text) {
    return text.find(options.name) != std::string_view::npos;
  };

  std::vector<pool_blocks> pools;
  for (auto const& replayed : replay_pools(selected, {.partners = true})) {
    block_lister lister{replayed};
    auto lives = lister.all();
    erase_if(lives, [&](lifetime life) {
      return lister.bytes(life) < options.min_bytes || lister.bytes(life) > options.max_bytes ||
             lister.end_time(life) < window.from || lister.begin_time(life) > window.until ||
             (!options.name.empty() && !has_name(lister.site(life)) && !has_name(lister.op(life)));
    });
    pools.push_back(
        {replayed.pool->name, lister.list(std::move(lives), options.sort, options.top)});
  }
  return pools;
}

}  // namespace

class blocks_command final : public command {
 public:
  description describe() const override {
    return {"blocks", "Allocations paired with their frees",
            "run.xplane.pb --min-size 1MiB --name MatMul --sort lifetime"};
  }

  void add_flags(flag_list& flags) override {
    flags.choice("--sort", _options.sort, {"size", "time", "lifetime"}, "Default: size");
    flags.size("--min-size", _options.min_bytes, "Like 4096, 512KiB or 1.5GB");
    flags.size("--max-size", _options.max_bytes, "Likewise");
    flags.text("--name", "TEXT", _options.name, "Only sites or operators that contain this");
    flags.top(_top);
  }

  outcome run(request& call) override {
    _options.top = call.length(_top, 20);
    return outcome_of(call, blocks(call.input, _options));
  }

 private:
  blocks_options _options;
  std::optional<std::size_t> _top;
};

template std::unique_ptr<command> make<blocks_command>();

}  // namespace memprof::questions

namespace memprof {

result<pool_blocks> blocks(job const& input, blocks_options const& options) {
  return questions::ask_each<pool_blocks>(
      input, [&](auto const& selected) { return questions::find_blocks(selected, options); });
}

void write(std::ostream& out, result<pool_blocks> const& answer, output_format format) {
  format == output_format::text ? questions::write_text(out, answer)
                                : questions::write_data(out, answer, format);
}

}  // namespace memprof
