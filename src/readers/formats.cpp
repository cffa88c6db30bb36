#include "readers/formats.hpp"

#include <algorithm>
#include <array>

#include "readers/kineto/reader.hpp"
#include "readers/xplane/reader.hpp"

namespace memprof::readers {
namespace {

constexpr auto formats = std::to_array<format>({
    {"xplane", xplane::recognises, xplane::read,
     "TensorFlow and JAX record them for GPU and TPU allocators at host_tracer_level 2 or more; "
     "TensorFlow on a CPU also needs TF_CPU_ALLOCATOR_USE_BFC=true."},
    // After every other dialect of Chrome's format, since Paddle's has the same marks.
    {"kineto", kineto::recognises, kineto::read,
     "Record with torch.profiler.profile(profile_memory=True)."},
});

constexpr auto trace_endings = std::to_array<std::string_view>({".xplane.pb", ".pt.trace.json"});

}  // namespace

format const* recognise(std::string_view head) {
  auto const* const found =
      std::ranges::find_if(formats, [head](format const& each) { return each.recognises(head); });
  return found == formats.end() ? nullptr : found;
}

std::string explain_unrecognised(io::input_file const& file) {
  if (auto damage = file.damage(); !damage.empty()) return damage;
  if (file.head().empty()) return "empty: the file holds 0 bytes";
  if (file.head().starts_with("version https://git-lfs")) {
    return "a Git LFS pointer, not the trace itself; run `git lfs pull`";
  }
  std::string known;
  for (auto const& each : formats) known.append(known.empty() ? "" : ", ").append(each.name);
  return "not recognised as a trace (known formats: " + known + ")";
}

bool is_named_like_a_trace(std::string_view path) {
  for (std::string_view const compression : {".gz", ".zst"}) {
    if (path.ends_with(compression)) path.remove_suffix(compression.size());
  }
  // macOS leaves a resource fork, `._NAME`, beside each file that it copies.
  if (path.substr(path.rfind('/') + 1).starts_with("._")) return false;
  return std::ranges::any_of(trace_endings, [path](auto ending) { return path.ends_with(ending); });
}

}  // namespace memprof::readers
