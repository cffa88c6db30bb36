#include "io/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <mutex>
#include <optional>

#include "io/evictable.hpp"
#include "memprof/errors.hpp"

namespace memprof::io {
namespace {

/// What the handler knows of one mapping. It can take no lock.
struct watch {
  std::atomic<bool> is_taken;
  std::atomic<char*> begin;
  std::atomic<std::size_t> bytes;
  std::atomic<bool> lost_pages;
};

/// With more mappings than these at once, files are read instead.
std::array<watch, 2048> watches;
struct sigaction earlier_handler;
std::size_t page_bytes = 0;

bool replace_lost_pages(char const* address) {
  for (auto& each : watches) {
    auto* const begin = each.begin.load();
    auto const offset =
        reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(begin);
    if (!begin || offset >= each.bytes) continue;
    each.lost_pages = true;
    auto const kept = offset / page_bytes * page_bytes;
    return mmap(begin + kept, each.bytes - kept, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
                -1, 0) != MAP_FAILED;
  }
  return false;
}

void on_bus_error(int signal, siginfo_t* details, void* /*context*/) {
  bool const is_fault = details->si_code > 0;
  if (is_fault && replace_lost_pages(static_cast<char const*>(details->si_addr))) return;
  sigaction(signal, &earlier_handler, nullptr);
  if (!is_fault) raise(signal);  // A fault happens again by itself.
}

void install_handler() {
  page_bytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  struct sigaction action{};
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, &earlier_handler);
}

class mapped_file final : public model::borrowed_bytes {
 public:
  mapped_file(int descriptor, struct stat const& status)
      : _descriptor{fcntl(descriptor, F_DUPFD_CLOEXEC, 0)}, _status{status} {}
  mapped_file(mapped_file const&) = delete;
  mapped_file& operator=(mapped_file const&) = delete;

  ~mapped_file() override {
    _pages.reset();
    if (_watch) {
      if (auto* const data = _watch->begin.exchange(nullptr)) munmap(data, _watch->bytes);
      _watch->is_taken = false;
    }
    if (_descriptor >= 0) close(_descriptor);
  }

  bool map() {
    for (auto& each : watches) {
      if (each.is_taken.exchange(true)) continue;
      _watch = &each;
      each.lost_pages = false;
      each.bytes = static_cast<std::size_t>(_status.st_size);
      void* const data = mmap(nullptr, each.bytes, PROT_READ, MAP_PRIVATE, _descriptor, 0);
      if (data == MAP_FAILED) return false;
      each.begin = static_cast<char*>(data);
      _pages.emplace(data, each.bytes);
      return true;
    }
    return false;
  }

  std::string_view bytes() const override { return {_watch->begin, _watch->bytes}; }

  void expect_unchanged() const override {
    struct stat now{};
    if (_watch->lost_pages || fstat(_descriptor, &now) != 0 || now.st_size != _status.st_size ||
        now.st_mtim.tv_sec != _status.st_mtim.tv_sec ||
        now.st_mtim.tv_nsec != _status.st_mtim.tv_nsec) {
      fail_changed();
    }
  }

 private:
  int _descriptor;
  struct stat _status;
  watch* _watch = nullptr;
  std::optional<evictable> _pages;
};

}  // namespace

std::shared_ptr<model::borrowed_bytes const> map_file(int descriptor, struct stat const& status) {
  static std::once_flag installed;
  std::call_once(installed, install_handler);
  auto file = std::make_shared<mapped_file>(descriptor, status);
  return file->map() ? file : nullptr;
}

void fail_changed() {
  throw input_error{"changed while it was read, or its storage failed; try again when it is whole"};
}

}  // namespace memprof::io
