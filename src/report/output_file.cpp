#include "report/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "input/error.h"

namespace rvvtune {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot_write(const fs::path& path, int error) {
  throw InputError("{}: cannot write it: {}; choose a file in a writable folder", path.string(),
                   std::generic_category().message(error));
}

fs::path link_target(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code ignored;
  for (int hops = 0; hops < kMostLinks && fs::is_symlink(path, ignored); ++hops) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

fs::path temporary_beside(const fs::path& path) {
  return path.parent_path() / fmt::format(".rvvgemm-tune.{}.tmp", getpid());
}

// 0, or errno.
int write_whole(const fs::path& path, std::string_view text, int flags) {
  const int file = open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, 0666);
  int error = file < 0 ? errno : 0;
  while (error == 0 && !text.empty()) {
    const ssize_t written = write(file, text.data(), text.size());
    error = written < 0 && errno != EINTR ? errno : 0;
    text.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(written, 0)));
  }
  if (error == 0 && fsync(file) != 0 && errno != EINVAL && errno != EROFS) {
    error = errno;
  }
  close(file);
  return error;
}

}  // namespace

bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

void require_writable(const fs::path& path) {
  std::error_code ignored;
  if (path.empty() || fs::is_directory(path, ignored) || !path.has_filename()) {
    cannot_write(path, path.empty() ? ENOENT : EISDIR);
  }
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) {
    cannot_write(path, errno);
  }
  if (!is_stream(path)) {
    const fs::path probe = temporary_beside(link_target(path));
    const int error = write_whole(probe, "\n", O_CREAT | O_TRUNC);
    fs::remove(probe, ignored);
    if (error != 0) {
      cannot_write(path, error);
    }
  }
}

void write_file(const fs::path& path, std::string_view text) {
  if (is_stream(path)) {
    if (const int error = write_whole(path, text, 0); error != 0) {
      cannot_write(path, error);
    }
    return;
  }
  const fs::path target = link_target(path);
  const fs::path temporary = temporary_beside(target);
  int error = write_whole(temporary, text, O_CREAT | O_TRUNC);
  if (struct stat old{}; error == 0 && stat(target.c_str(), &old) == 0) {
    chmod(temporary.c_str(), old.st_mode);
  }
  if (error == 0 && rename(temporary.c_str(), target.c_str()) != 0) {
    error = errno;
  }
  if (error != 0) {
    unlink(temporary.c_str());
    cannot_write(path, error);
  }
}

}  // namespace rvvtune
