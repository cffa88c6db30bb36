#include "tools/generate/training_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <random>

namespace memprof::generate {
namespace {

constexpr std::int64_t batch = 8;
constexpr std::int64_t sequence = 2048;
constexpr std::int64_t width = 1024;
constexpr std::int64_t op_slot_ps = 40'000'000;

struct layer_op {
  std::string_view module;
  std::string_view type;
  std::string_view forward;
  std::string_view backward;
  std::int64_t columns;
};

constexpr auto layer_ops = std::to_array<layer_op>({
    {"norm", "LayerNorm", "layer_norm", "NativeLayerNormBackward0", width},
    {"attention/qkv", "MatMul", "linear", "AddmmBackward0", 3 * width},
    {"attention", "Softmax", "softmax", "SoftmaxBackward0", 4 * sequence},
    {"attention/output", "MatMul", "linear", "AddmmBackward0", width},
    {"mlp/up", "MatMul", "linear", "AddmmBackward0", 4 * width},
    {"mlp", "Gelu", "gelu", "GeluBackward0", 4 * width},
    {"mlp/down", "MatMul", "linear", "AddmmBackward0", width},
});

/// Hands out the smallest idle block that fits, and never splits one.
class best_fit_allocator {
 public:
  struct block {
    std::uint64_t address = 0;
    std::int64_t bytes = 0;
    bool is_new = false;
  };

  explicit best_fit_allocator(std::int64_t weights)
      : in_use{weights}, peak{weights}, reserved{weights} {}

  block allocate(std::int64_t bytes) {
    block found{_next_address, (bytes + 511) / 512 * 512, true};
    if (auto const idle = _idle.lower_bound(bytes);
        idle != _idle.end() && idle->first < 2 * found.bytes) {
      found = {idle->second, idle->first};
      _idle.erase(idle);
    } else {
      _next_address += static_cast<std::uint64_t>(found.bytes);
      reserved += found.bytes;
    }
    peak = std::max(peak, in_use += found.bytes);
    return found;
  }

  void free(block given) {
    _idle.emplace(given.bytes, given.address);
    in_use -= given.bytes;
  }

  std::int64_t in_use;
  std::int64_t peak;
  std::int64_t reserved;

 private:
  std::uint64_t _next_address = 0x7F0000000000;
  std::multimap<std::int64_t, std::uint64_t> _idle;
};

}  // namespace

void training_run::add_forward_pass() {
  auto const& layout = _shape.layout;
  auto const rank = _shape.rank.value_or(0);
  auto const stage = layout.interleaved ? rank % layout.stages
                                        : std::int64_t{rank} * layout.stages / _shape.world_size;
  auto const add_once = [&](std::string_view name, std::int64_t line, std::int64_t bytes) {
    _ops.push_back({fmt::format("model/{}/Identity", name), std::string{name}, name,
                    fmt::format("[{}]", bytes / 2), bytes, "CloneBackward0", line, name});
  };
  if (layout.stages > 1 && stage == 0) add_once("embedding", 70, 16 * batch * sequence * width);
  if (std::ranges::count(layout.odd_ranks, rank) > 0) add_once("keep_logits", 80, layout.odd_bytes);

  std::mt19937_64 random{(_shape.seed << 32U) - static_cast<std::uint64_t>(rank) - 1};
  auto const spread = sequence * layout.noise_percent / 100;
  for (auto in_flight = layout.stages - stage; in_flight > 0; --in_flight) {
    std::int64_t line = 100;
    for (int layer = 0; layer < _shape.layers; ++layer) {
      auto const routed =
          sequence - spread +
          static_cast<std::int64_t>(random() % static_cast<std::uint64_t>(2 * spread + 1));
      for (auto const& each : layer_ops) {
        auto module = fmt::format("layers.{}.{}", layer, each.module);
        std::ranges::replace(module, '/', '.');
        auto const tokens = each.module.starts_with("mlp") ? routed : sequence;
        _ops.push_back({fmt::format("model/layer_{}/{}/{}", layer, each.module, each.type), module,
                        each.forward, fmt::format("[{},{},{}]", batch, tokens, each.columns),
                        2 * batch * tokens * each.columns, each.backward, line++});
      }
    }
  }
  if (layout.stages > 1 && stage + 1 == layout.stages) {
    add_once("cross_entropy", 90, 12 * batch * sequence * width);
  }
}

training_run::training_run(run_shape shape) : _shape{std::move(shape)} {
  add_forward_pass();
  for (auto forward = _ops.size(); forward-- > 0;) {
    auto backward = _ops[forward];
    backward.name.insert(0, "gradient_tape/");
    backward.function = backward.backward_function;
    backward.is_backward = true;
    _ops.push_back(std::move(backward));
  }
  _steps = std::max<std::int64_t>(1, (_shape.events + events_per_step() - 1) / events_per_step());
}

std::int64_t training_run::weights_bytes() const {
  return std::int64_t{_shape.layers} * 12 * width * width * 8;
}

std::int64_t training_run::capacity() const {
  return std::max(std::int64_t{80} << 30, _shape.layers * (std::int64_t{2} << 30));
}

std::string training_run::host() const {
  return fmt::format("node-{:03}", _shape.rank.value_or(0) / ranks_per_host());
}

void training_run::play(int device, std::function<void(run_event const&)> const& emit) const {
  using kind = run_event::kind;
  auto const number = std::int64_t{_shape.rank.value_or(0)} * _shape.devices + device;
  std::mt19937_64 random{(_shape.seed << 32U) + static_cast<std::uint64_t>(number)};
  best_fit_allocator memory{weights_bytes()};
  std::vector<best_fit_allocator::block> activations;
  auto const step_ps = (std::ssize(_ops) + 2) * op_slot_ps;

  for (std::int64_t step = 0; step < _steps; ++step) {
    emit({kind::step, 0, step * step_ps, step_ps - 1, step});
    emit({kind::executor, 1, step * step_ps + 1000, step_ps - 2000, step});
    for (std::size_t index = 0; index < _ops.size(); ++index) {
      auto time = step * step_ps + (static_cast<std::int64_t>(index) + 1) * op_slot_ps;
      auto const record_now = [&](kind what, int thread, best_fit_allocator::block block) {
        emit({what, thread, time, 0, step, index, block.address, block.bytes, memory.in_use,
              memory.peak, memory.reserved, what == kind::alloc && block.is_new});
      };
      auto const record = [&](kind what, int thread, best_fit_allocator::block block) {
        time += 1'000'000 + static_cast<std::int64_t>(random() % 5000) * 1000;
        record_now(what, thread, block);
        return block;
      };
      auto const release = [&](int thread, best_fit_allocator::block block) {
        memory.free(block);
        record(kind::free, thread, block);
      };
      emit({kind::op, 1, time, op_slot_ps - 1'000'000, step, index});
      auto const output = record(kind::alloc, 1, memory.allocate(_ops[index].bytes));
      for (int kept = step == 0 ? _shape.kept_per_op : 0; kept > 0; --kept) {
        time += 1000;
        record_now(kind::alloc, 1, memory.allocate(512));
      }
      auto const scratch_bytes =
          1 + static_cast<std::int64_t>(random() % (std::uint64_t{32} << 20));
      release(2, record(kind::alloc, 1, memory.allocate(scratch_bytes)));
      if (!_ops[index].is_backward) {
        activations.push_back(output);
        continue;
      }
      release(1, activations.back());
      activations.pop_back();
      release(1, output);
      if (step == 0 && index + 1 == _ops.size()) {
        record(kind::alloc, 1, memory.allocate(weights_bytes()));
      }
    }
  }
}

}  // namespace memprof::generate
