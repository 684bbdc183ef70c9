#include "machine/temporary.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "machine/sysfs.h"

namespace rvvtune {
namespace {

constexpr std::string_view kTemporaryPrefix = ".rvvgemm-tune.";

// NFS locks only what is open for writing, and a folder cannot be.
int open_to_lock(const std::filesystem::path& path, Temporary::Kind kind, int flags = 0) {
  const int access = kind == Temporary::Kind::file ? O_WRONLY : O_RDONLY;
  return open(path.c_str(), access | flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0666);
}

void remove_abandoned(const std::filesystem::path& parent) {
  for (const std::filesystem::path& path : entries_of(parent, kTemporaryPrefix)) {
    struct stat found{};
    if (path.extension() != ".tmp" || lstat(path.c_str(), &found) != 0 ||
        found.st_uid != geteuid()) {
      continue;
    }
    const int descriptor = open_to_lock(
        path, S_ISDIR(found.st_mode) ? Temporary::Kind::folder : Temporary::Kind::file);
    if (descriptor < 0) {
      continue;
    }
    if (std::error_code ignored; flock(descriptor, LOCK_EX | LOCK_NB) == 0) {
      std::filesystem::remove_all(path, ignored);
    }
    close(descriptor);
  }
}

}  // namespace

Temporary::Temporary(const std::filesystem::path& parent, Kind kind) {
  remove_abandoned(parent.empty() ? "." : parent);
  for (int number = 0;; ++number) {
    path_ = parent / fmt::format("{}{}.{}.tmp", kTemporaryPrefix, getpid(), number);
    if (kind == Kind::file) {
      descriptor_ = open_to_lock(path_, kind, O_CREAT | O_EXCL);
    } else {
      descriptor_ = mkdir(path_.c_str(), S_IRWXU) == 0 ? open_to_lock(path_, kind) : -1;
    }
    if (descriptor_ < 0 && errno == EEXIST) {
      continue;
    }
    if (descriptor_ < 0) {
      throw std::system_error(errno, std::generic_category(), parent.string());
    }
    flock(descriptor_, LOCK_EX);
    // Until it was locked, another run could take it for abandoned.
    if (access(path_.c_str(), F_OK) == 0) {
      return;
    }
    close(descriptor_);
  }
}

Temporary::~Temporary() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
  close(descriptor_);
}

}  // namespace rvvtune
