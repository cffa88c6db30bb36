#include "io/spill_file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "io/system_error.hpp"
#include "memprof/errors.hpp"

namespace memprof::io {
namespace {
/// A multiple of every page size.
constexpr std::size_t granule = std::size_t{64} << 10;
}  // namespace

spill_file::spill_file(std::string folder) : _folder{std::move(folder)} {
  auto path = _folder + "/memprof-spill-XXXXXX";
  _descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (_descriptor < 0) fail();
  unlink(path.c_str());
}

spill_file::~spill_file() { close(_descriptor); }

void spill_file::fail() const {
  auto const cause = last_system_error();
  throw input_error{"too large for the memory limit, and the rest cannot go to " + _folder + ": " +
                    cause + " (see --memory-limit and --temp-dir)"};
}

spill_file::extent spill_file::claim(std::size_t bytes) {
  // Reserved now, since a full disk would later show only as a SIGBUS.
  extent const claimed{_end, bytes};
  int failure = EINTR;
  while (failure == EINTR) failure = posix_fallocate(_descriptor, _end, static_cast<off_t>(bytes));
  if (failure != 0) {
    give_back(claimed);
    errno = failure;
    fail();
  }
  _end += static_cast<std::int64_t>(bytes);
  return claimed;
}

void spill_file::give_back(extent unused) const {
  // Where a file system has no holes, the room comes back once no array is left.
  fallocate(_descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, unused.offset,
            static_cast<off_t>(unused.bytes));
}

void* spill_file::map(std::vector<extent> const& extents, std::size_t bytes) const {
  void* const data = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) fail();
  auto* next = static_cast<char*>(data);
  for (auto const& part : extents) {
    if (mmap(next, part.bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, _descriptor,
             part.offset) == MAP_FAILED) {
      munmap(data, bytes);
      fail();
    }
    next += part.bytes;
  }
  return data;
}

void spill_file::unmap(void* data) {
  auto const bytes = _arrays.at(data).bytes;
  _arrays.erase(data);
  munmap(data, bytes);
}

void* spill_file::grow(void* data, std::size_t bytes) {
  bytes = (bytes + granule - 1) / granule * granule;
  auto const had = data ? _arrays.at(data).bytes : 0;
  if (bytes <= had) return data;
  auto extents = data ? _arrays.at(data).extents : std::vector<extent>{};
  extents.push_back(claim(bytes - had));
  void* const moved = map(extents, bytes);
  if (data) unmap(data);
  auto& grown = _arrays[moved];
  grown.extents = std::move(extents);
  grown.bytes = bytes;
  grown.pages.emplace(moved, bytes);
  return moved;
}

void spill_file::free(void* data) {
  auto const extents = std::move(_arrays.at(data).extents);
  unmap(data);
  if (_arrays.empty() && ftruncate(_descriptor, 0) == 0) {
    _end = 0;
    return;
  }
  for (auto const& part : extents) give_back(part);
}

std::string default_temp_folder() {
  char const* const chosen =
      std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe): nothing sets it
  for (char const* folder : {chosen, "/tmp", "/var/tmp"}) {
    struct statfs system{};
    if (folder && statfs(folder, &system) == 0 && system.f_type != TMPFS_MAGIC &&
        access(folder, W_OK) == 0) {
      return folder;
    }
  }
  return chosen ? chosen : "/tmp";
}

}  // namespace memprof::io
