#include "io/input_file.hpp"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <optional>

#include "io/decompress.hpp"
#include "io/evictable.hpp"
#include "io/system_error.hpp"
#include "io/utf16.hpp"
#include "memprof/stop.hpp"

namespace memprof::io {
namespace {

constexpr std::size_t head_bytes = std::size_t{64} << 10;
constexpr std::size_t bytes_between_stops = std::size_t{16} << 20;
constexpr int max_compression_layers = 3;

/// Takes over a mapping, which counts against the memory limit until its last owner lets go.
class mapped_file {
 public:
  mapped_file(void* data, std::size_t bytes)
      : _data{data}, _bytes{bytes}, _pages{std::in_place, data, bytes} {}
  mapped_file(mapped_file const&) = delete;
  mapped_file& operator=(mapped_file const&) = delete;
  ~mapped_file() {
    _pages.reset();
    munmap(_data, _bytes);
  }

 private:
  void* _data;
  std::size_t _bytes;
  std::optional<evictable> _pages;
};

}  // namespace

void input_file::closer::operator()(std::FILE* file) const {
  if (file != stdin) std::fclose(file);
}

std::unique_ptr<byte_stream> input_file::open() {
  _file.reset(_path == "-" ? stdin : std::fopen(_path.c_str(), "rbe"));
  if (!_file) throw input_error{"cannot be opened: " + last_system_error()};
  int const descriptor = fileno(_file.get());
  struct stat status{};
  if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
      lseek(descriptor, 0, SEEK_CUR) == 0) {
    _mappable_bytes = static_cast<std::size_t>(status.st_size);
  }
  return descriptor_stream(descriptor, _taken);
}

input_file::input_file(std::string path, byte_counter* taken, std::stop_token stop,
                       std::optional<std::string_view> in_memory)
    : _path{std::move(path)}, _taken{taken}, _stop{std::move(stop)} {
  throw_if_requested(_stop);
  _contents = std::make_unique<peekable_stream>(
      in_memory ? memory_stream(*in_memory, taken) : open(), head_bytes);
  auto const unwrap = [this](auto decoder) {
    _contents = std::make_unique<peekable_stream>(decoder(std::move(_contents)), head_bytes);
    _mappable_bytes = 0;
  };
  // Upload tools compress what is already compressed.
  for (int layer = 0; layer < max_compression_layers && io::is_compressed(head()); ++layer) {
    _is_compressed = true;
    unwrap(decompress);
  }
  if (is_utf16(head())) unwrap(from_utf16);
}

std::size_t input_file::read(std::span<char> buffer) {
  std::size_t filled = 0;
  while (filled < buffer.size()) {
    throw_if_requested(_stop);
    auto const wanted = std::min(buffer.size() - filled, bytes_between_stops);
    auto const count = _contents->read(buffer.subspan(filled, wanted));
    filled += count;
    if (count < wanted) break;
  }
  return filled;
}

std::string_view input_file::whole(model::column_store& store) {
  if (_mappable_bytes > 0) {
    void* const mapping =
        mmap(nullptr, _mappable_bytes, PROT_READ, MAP_PRIVATE, fileno(_file.get()), 0);
    if (mapping != MAP_FAILED) {  // Some file systems cannot map; those are read instead.
      _mapping = {std::make_shared<mapped_file>(mapping, _mappable_bytes),
                  static_cast<char*>(mapping)};
      return {_mapping.get(), _mappable_bytes};
    }
  }
  _gathered = std::make_shared<model::column<char>>(store);
  std::size_t filled = 0;
  while (filled == _gathered->size()) {
    _gathered->resize(std::max(head_bytes, 2 * filled));
    filled += read(std::span{*_gathered}.subspan(filled));
  }
  return {_gathered->data(), filled};
}

std::shared_ptr<void const> input_file::owner_of_whole() const {
  if (_mapping) return _mapping;
  return _gathered;
}

void input_file::release(std::string_view part) const {
  throw_if_requested(_stop);
  if (!_mapping) return;
  if (_taken) *_taken += part.size();
  // Neighbouring bytes on the same pages stay readable: they are faulted in again.
  static auto const page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  auto* const base = _mapping.get();
  auto const begin = static_cast<std::size_t>(part.data() - base);
  madvise(base + begin / page * page, (begin % page + part.size()) / page * page, MADV_DONTNEED);
}

}  // namespace memprof::io
