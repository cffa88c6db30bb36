#include "readers/lookalikes.hpp"

#include <algorithm>

#include "pack/pack.hpp"
#include "readers/formats.hpp"
#include "readers/json/tokens.hpp"
#include "readers/refusals.hpp"
#include "readers/snapshot/pickle.hpp"

namespace memprof::readers {
namespace {

using words = std::initializer_list<std::string_view>;

bool has_any(std::string_view text, words sought) {
  return std::ranges::any_of(sought,
                             [=](auto word) { return text.find(word) != std::string_view::npos; });
}

bool ends_in_any(std::string_view text, words endings) {
  return std::ranges::any_of(endings, [=](auto ending) { return text.ends_with(ending); });
}

/// Empty for the file that macOS leaves beside each one that it copies.
std::string_view name_in(std::string_view path) {
  auto const name = without_packaging(path.substr(path.rfind('/') + 1));
  return name.starts_with("._") ? "" : name;
}

/// A whole trace shows what it is sooner than this.
bool is_stub(std::string_view head) { return head.size() < 64; }

bool is_binary(std::string_view head) {
  return std::ranges::any_of(head, [](unsigned char c) { return c < '\t'; });
}

bool is_spoilt_snapshot(std::string_view name, std::string_view head) {
  if (is_stand_in(head)) return true;
  if (is_other_data(head)) return false;
  if (has_any(head, {"device_traces", "segment_type", "free_completed"})) return true;
  if (snapshot::is_pickle(head)) return is_stub(head) && !head.ends_with('.');
  bool const is_old_pickle = head.find_first_of("(}]c") == 0 && head.ends_with('.');
  // joblib and pandas have compressed forms of their own.
  return !is_old_pickle &&
         (name.ends_with(".pickle") || has_any(name, {"rank", "snapshot", "dump", "mem"}));
}

bool is_spoilt_json_trace(std::string_view name, std::string_view head) {
  if (!starts_like_json(head) &&
      has_any(head, {R"("[memory]")", R"("cpu_op")", R"("segment_type")"})) {
    return true;
  }
  if (!has_any(name, {"trace", "rank"})) return false;
  return is_stand_in(head) || is_binary(head) ||
         (is_stub(head) && starts_like_json(head) && is_cut_json(head, true));
}

}  // namespace

std::string_view without_packaging(std::string_view path) {
  while (ends_in_any(path, {".gz", ".zst", ".zstd", ".xz", ".lzma", ".bz2", ".lz4", ".br", ".zip",
                            ".7z", ".rar", ".tar", ".tgz"})) {
    path = path.substr(0, path.rfind('.'));
  }
  return path;
}

bool starts_like_json(std::string_view head) {
  return json::skip_space(head).find_first_of("{[") == 0;
}

bool has_trace_ending(std::string_view path) {
  return ends_in_any(name_in(path),
                     {".xplane.pb", ".xplane.riegeli", ".hlo_proto.pb", ".hlo.pb", "saved_model.pb",
                      "saved_model.pbtxt", ".pt.trace.json", ".paddle_trace.json",
                      ".paddle_trace.pb", "StaticMemoryInfo.json", pack::file_ending});
}

bool is_meant_as_a_trace(std::string_view path, std::string_view head) {
  auto const name = name_in(path);
  if (name.empty()) return false;
  if (recognise(head) || has_trace_ending(path)) return true;
  // These names also suit other data, so the contents have a say.
  if (ends_in_any(name, {".pickle", ".pkl"})) return is_spoilt_snapshot(name, head);
  return name.ends_with(".json") && is_spoilt_json_trace(name, head);
}

bool is_meant_as_a_result(std::string_view path, std::string_view head) {
  if (is_saved_result(head)) return true;
  if (!name_in(path).ends_with(".json") || has_trace_ending(path)) return false;
  return is_stand_in(head) || is_binary(head) ||
         (!starts_like_json(head) && has_any(head, {"at_peak"})) ||
         (is_stub(head) && has_any(head, {R"({"schema")"}));
}

}  // namespace memprof::readers
