#include "output/destination.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <optional>
#include <system_error>
#include <thread>

#include "input/error.h"
#include "machine/temporary.h"

namespace rvvtune {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot_write(const fs::path& path, int error) {
  throw_for_errno(error,
                  fmt::format("{}: cannot write it: {}; {}", path.string(),
                              std::generic_category().message(error),
                              is_machine_fault(error) ? "free some room, or name a file elsewhere"
                                                      : "choose a file in a writable folder"));
}

std::optional<int> descriptor_at(const fs::path& path) {
  const std::string name = path.filename();
  int descriptor = 0;
  std::error_code ignored;
  const bool is_one =
      fs::equivalent(path.parent_path(), "/proc/self/fd", ignored) &&
      std::from_chars(name.data(), name.data() + name.size(), descriptor).ec == std::errc();
  return is_one ? std::optional(descriptor) : std::nullopt;
}

// It stops at a descriptor: behind /dev/stdout may be a file that the shell opened to append to.
fs::path link_target(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code ignored;
  for (int hops = 0; hops < kMostLinks && fs::is_symlink(path, ignored) && !descriptor_at(path);
       ++hops) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

std::optional<int> descriptor_named(const std::string& name) {
  return name == "-" ? STDOUT_FILENO : descriptor_at(link_target(name));
}

// 0 or errno.
int write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written < 0 && errno != EINTR) {
      return errno;
    }
    text.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(written, 0)));
  }
  return 0;
}

// A whole copy of `text` on the disk, beside the file that `name` leads to.
std::shared_ptr<Temporary> written_beside(const fs::path& name, std::string_view text) {
  std::shared_ptr<Temporary> file;
  try {
    file = std::make_shared<Temporary>(link_target(name).parent_path(), Temporary::Kind::file);
  } catch (const std::system_error& error) {
    cannot_write(name, error.code().value());
  }
  if (const int error = write_all(file->descriptor(), text); error != 0) {
    cannot_write(name, error);
  }
  if (fsync(file->descriptor()) != 0 && errno != EINVAL && errno != EROFS) {
    cannot_write(name, errno);
  }
  return file;
}

// Renaming over a file needs no permission on it, and root needs none at all. So this is what
// protects a file that was made read-only.
void require_replaceable(const fs::path& path) {
  constexpr auto kWriters =
      fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
  std::error_code ignored;
  if (path.empty() || fs::is_directory(path, ignored) || !path.has_filename()) {
    cannot_write(path, path.empty() ? ENOENT : EISDIR);
  }
  if ((fs::status(path, ignored).permissions() & kWriters) == fs::perms::none) {
    throw InputError("{}: cannot write it: it is read-only; choose another file, or chmod +w it",
                     path.string());
  }
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) {
    cannot_write(path, errno);
  }
  written_beside(path, "\n");
}

// The descriptor stays open across exec, so that a FIFO's reader outlasts a restart after a crash.
int open_stream(const std::string& name) {
  constexpr int kTries = 100;  // a reader that the shell starts beside us may be a moment late
  constexpr std::chrono::milliseconds kPause(20);
  for (int tries = 0; tries < kTries; ++tries) {
    if (const int stream = open(name.c_str(), O_WRONLY | O_NONBLOCK | O_NOCTTY); stream >= 0) {
      fcntl(stream, F_SETFL, 0);
      return stream;
    }
    if (const int error = errno; error != ENXIO || !fs::is_fifo(name)) {
      cannot_write(name, error);
    }
    std::this_thread::sleep_for(kPause);
  }
  throw InputError("{}: it is a FIFO that nothing reads; start its reader first, or name a file",
                   name);
}

int copy_descriptor(const std::string& name, int descriptor) {
  const int flags = fcntl(descriptor, F_GETFL);
  if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY) {
    throw InputError("{}: descriptor {} is not open for writing; name a file", name, descriptor);
  }
  const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) {
    cannot_write(name, errno);
  }
  return copy;
}

bool same_inode(const struct stat& a, const struct stat& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

}  // namespace

bool names_a_file(const std::string& name) {
  std::error_code ignored;
  return !descriptor_named(name) && !fs::is_other(name, ignored);
}

Destination::Destination(std::string name) : name_(std::move(name)) {
  if (names_a_file(name_)) {
    require_replaceable(name_);
    return;
  }
  const std::optional<int> own = descriptor_named(name_);
  stream_ = {new int(own ? copy_descriptor(name_, *own) : open_stream(name_)),
             [](const int* descriptor) {
               close(*descriptor);
               delete descriptor;
             }};
}

bool Destination::is_stdout() const { return descriptor_named(name_) == STDOUT_FILENO; }

bool Destination::reaches(const fs::path& path) const {
  struct stat own{};
  struct stat other{};
  if ((is_file() ? stat(name_.c_str(), &own) : fstat(*stream_, &own)) == 0) {
    // A device, such as /dev/null or a terminal, holds nothing that could be lost.
    return !S_ISCHR(own.st_mode) && stat(path.c_str(), &other) == 0 && same_inode(own, other);
  }
  const auto whole = [](const fs::path& name) {
    return fs::weakly_canonical(fs::absolute(link_target(name)));
  };
  return names_a_file(path) && whole(name_) == whole(path);
}

std::function<void()> Destination::prepare(std::string_view text) const {
  if (!is_file()) {
    return [this, text] {
      if (const int error = write_all(*stream_, text); error != 0) {
        cannot_write(name_, error);
      }
    };
  }
  return [this, file = written_beside(name_, text)] {
    const fs::path target = link_target(name_);
    if (struct stat old{}; stat(target.c_str(), &old) == 0) {
      fchmod(file->descriptor(), old.st_mode);
    }
    if (rename(file->path().c_str(), target.c_str()) != 0) {
      cannot_write(name_, errno);
    }
  };
}

}  // namespace rvvtune
