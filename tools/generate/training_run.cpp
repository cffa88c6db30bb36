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
  std::string_view name;
  std::int64_t columns;
};

constexpr auto layer_ops = std::to_array<layer_op>({
    {"norm/LayerNorm", width},
    {"attention/qkv/MatMul", 3 * width},
    {"attention/Softmax", 4 * sequence},
    {"attention/output/MatMul", width},
    {"mlp/up/MatMul", 4 * width},
    {"mlp/Gelu", 4 * width},
    {"mlp/down/MatMul", width},
});

/// Hands out the smallest idle block that fits, and never splits one.
class best_fit_allocator {
 public:
  struct block {
    std::uint64_t address = 0;
    std::int64_t bytes = 0;
  };

  explicit best_fit_allocator(std::int64_t weights) : in_use{weights}, peak{weights} {}

  block allocate(std::int64_t bytes) {
    block found{_next_address, (bytes + 255) / 256 * 256};
    if (auto const idle = _idle.lower_bound(bytes);
        idle != _idle.end() && idle->first < 2 * bytes) {
      found = {idle->second, idle->first};
      _idle.erase(idle);
    } else {
      _next_address += static_cast<std::uint64_t>(found.bytes);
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

 private:
  std::uint64_t _next_address = 0x7F0000000000;
  std::multimap<std::int64_t, std::uint64_t> _idle;
};

}  // namespace

training_run::training_run(run_shape shape) : _shape{shape} {
  for (int layer = 0; layer < shape.layers; ++layer) {
    for (auto const& [name, columns] : layer_ops) {
      _ops.push_back({fmt::format("model/layer_{}/{}", layer, name),
                      fmt::format("[{},{},{}]", batch, sequence, columns),
                      2 * batch * sequence * columns});
    }
  }
  for (auto forward = _ops.size(); forward-- > 0;) {
    _ops.push_back(
        {"gradient_tape/" + _ops[forward].name, _ops[forward].shape, _ops[forward].bytes});
  }
  _steps = std::max<std::int64_t>(1, (shape.events + events_per_step() - 1) / events_per_step());
}

void training_run::play(int device, std::function<void(run_event const&)> const& emit) const {
  using kind = run_event::kind;
  std::mt19937_64 random{_shape.seed * 1000 + static_cast<std::uint64_t>(device)};
  best_fit_allocator memory{std::int64_t{_shape.layers} * 12 * width * width * 16};
  std::vector<best_fit_allocator::block> activations;
  auto const step_ps = (std::ssize(_ops) + 2) * op_slot_ps;

  for (std::int64_t step = 0; step < _steps; ++step) {
    emit({kind::step, 0, step * step_ps, step_ps - 1, step});
    emit({kind::executor, 1, step * step_ps + 1000, step_ps - 2000, step});
    for (std::size_t index = 0; index < _ops.size(); ++index) {
      auto time = step * step_ps + (static_cast<std::int64_t>(index) + 1) * op_slot_ps;
      auto const record = [&](kind what, int thread, best_fit_allocator::block block) {
        time += 1'000'000 + static_cast<std::int64_t>(random() % 5000) * 1000;
        emit({what, thread, time, 0, step, index, block.address, block.bytes, memory.in_use,
              memory.peak});
        return block;
      };
      auto const release = [&](int thread, best_fit_allocator::block block) {
        memory.free(block);
        record(kind::free, thread, block);
      };
      emit({kind::op, 1, time, op_slot_ps - 1'000'000, step, index});
      auto const output = record(kind::alloc, 1, memory.allocate(_ops[index].bytes));
      auto const scratch_bytes =
          1 + static_cast<std::int64_t>(random() % (std::uint64_t{32} << 20));
      release(2, record(kind::alloc, 1, memory.allocate(scratch_bytes)));
      if (index < _ops.size() / 2) {
        activations.push_back(output);
        continue;
      }
      release(1, activations.back());
      activations.pop_back();
      release(1, output);
    }
  }
}

}  // namespace memprof::generate
