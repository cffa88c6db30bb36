#include "io/output_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <iostream>
#include <utility>
#include <vector>

#include "io/access.hpp"
#include "io/open_stream.hpp"
#include "io/system_error.hpp"
#include "memprof/errors.hpp"
#include "model/number_hash.hpp"

namespace memprof::io {
namespace {

namespace fs = std::filesystem;
using writer = std::function<void(std::ostream&)>;

void expect(bool succeeded, std::string const& name) {
  if (succeeded) return;
  auto const cause = last_system_error();
  throw output_error{name + ": cannot be written: " + cause};
}

/// Unlike a `filebuf`, it takes a descriptor, and remembers why a write failed.
class descriptor_buffer final : public std::streambuf {
 public:
  explicit descriptor_buffer(int descriptor) : _descriptor{descriptor} { restart(); }

  int failure() const { return _failure; }

 protected:
  int sync() override {
    send({pbase(), pptr()});
    restart();
    return _failure == 0 ? 0 : -1;
  }

  int_type overflow(int_type next) override {
    if (sync() != 0) return traits_type::eof();
    return next == traits_type::eof() ? 0 : sputc(traits_type::to_char_type(next));
  }

  std::streamsize xsputn(char const* data, std::streamsize count) override {
    if (count < std::ssize(_room)) return std::streambuf::xsputn(data, count);
    sync();
    send({data, data + count});
    return _failure == 0 ? count : 0;
  }

 private:
  void restart() { setp(_room.data(), _room.data() + _room.size()); }

  void send(std::string_view bytes) {
    while (!bytes.empty() && _failure == 0) {
      if (auto const sent = ::write(_descriptor, bytes.data(), bytes.size()); sent >= 0) {
        bytes.remove_prefix(static_cast<std::size_t>(sent));
      } else if (errno == EAGAIN) {  // Launchers hand out pipes that do not block.
        pollfd writable{_descriptor, POLLOUT, 0};
        poll(&writable, 1, -1);
      } else if (errno != EINTR) {
        _failure = errno;
      }
    }
  }

  int _descriptor;
  int _failure = 0;
  std::vector<char> _room = std::vector<char>(std::size_t{64} << 10);
};

void write_to(int descriptor, std::string const& name, writer const& write) {
  descriptor_buffer buffer{descriptor};
  std::ostream out{&buffer};
  write(out);
  out.flush();
  errno = buffer.failure() != 0 ? buffer.failure() : EIO;
  expect(out.good(), name);
}

/// Closes its descriptor, and removes the draft that it has, if any.
struct open_output {
  open_output() = default;
  open_output(open_output const&) = delete;
  open_output& operator=(open_output const&) = delete;
  ~open_output() {
    if (descriptor >= 0) close(descriptor);
    if (!draft.empty()) unlink(draft.c_str());
  }

  int descriptor = -1;
  fs::path draft;
};

fs::path new_draft_in(fs::path const& folder) {
  static std::atomic<std::uint64_t> made = 0;
  auto const unique = static_cast<std::uint64_t>(getpid()) << 32 | made++;
  return folder / std::string{draft_prefix}.append(std::to_string(model::number_hash{}(unique)));
}

void replace_file(fs::path const& target, fs::file_status existing, std::string const& name,
                  writer const& write, std::span<access_limit const> limits) {
  constexpr mode_t everyone = 0666;
  auto const wanted = fs::exists(existing) ? static_cast<mode_t>(existing.permissions()) : everyone;
  auto const folder = target.has_parent_path() ? target.parent_path() : ".";
  auto const draft = new_draft_in(folder);
  auto const mode = limited(wanted, limits, group_of_new_file(folder));
  open_output file;
  // A file without a name is gone however the process ends. Only /proc can give it one.
  if (access("/proc/self/fd", X_OK) == 0) {
    file.descriptor = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
  }
  if (file.descriptor < 0) {
    file.descriptor = open(draft.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    expect(file.descriptor >= 0, name);
    file.draft = draft;
  }
  write_to(file.descriptor, name, write);
  if (fs::exists(existing)) fchmod(file.descriptor, mode);  // Whatever the umask is.
  // Or a machine that fails could keep the name without the bytes. NFS reports a full disk here.
  expect(fdatasync(file.descriptor) == 0 || errno == EINVAL || errno == ENOSYS, name);
  if (file.draft.empty()) {
    auto const unnamed = "/proc/self/fd/" + std::to_string(file.descriptor);
    expect(linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, draft.c_str(), AT_SYMLINK_FOLLOW) == 0,
           name);
    file.draft = draft;
  }
  expect(close(std::exchange(file.descriptor, -1)) == 0, name);
  expect(rename(draft.c_str(), target.c_str()) == 0, name);
  file.draft.clear();
}

}  // namespace

void expect_writable(std::string const& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  // A rename would not ask, and root may write anything.
  if ((status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0 ||
      (faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0 && errno == EACCES)) {
    throw output_error{path + ": cannot be written: the file is read-only"};
  }
}

std::string outdated_path(std::string const& path) {
  fs::path moved{path};
  return moved.replace_filename(std::string{outdated_prefix} + moved.filename().string());
}

void set_aside(std::string const& path) {
  expect_writable(path);
  expect(rename(path.c_str(), outdated_path(path).c_str()) == 0, path);
}

void write_output(std::string const& path, writer const& write,
                  std::span<access_limit const> limits) {
  bool const is_unnamed = path.empty() || path == "-";
  if (auto const descriptor = is_unnamed ? STDOUT_FILENO : own_descriptor(path)) {
    std::cout.flush();
    write_to(*descriptor, is_unnamed ? "standard output" : path, write);
    return;
  }
  std::error_code failure;
  auto const existing = fs::status(path, failure);
  if (fs::is_regular_file(existing) && !descriptor_link(path)) {
    expect_writable(path);
    auto const target = fs::canonical(path, failure);
    replace_file(failure ? fs::path{path} : target, existing, path, write, limits);
  } else if (existing.type() == fs::file_type::not_found) {
    replace_file(path, existing, path, write, limits);
  } else {
    // A pipe, a device or another process's stream. `open` explains a folder or a loop of links.
    open_output file;
    file.descriptor = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    expect(file.descriptor >= 0, path);
    write_to(file.descriptor, path, write);
  }
}

}  // namespace memprof::io
