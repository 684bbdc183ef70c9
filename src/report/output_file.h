// Writes files so that a reader, or a crash, finds the old content or the new and never a part.
#pragma once

#include <filesystem>
#include <string_view>

namespace rvvtune {

// Throws InputError if write_file would fail for want of a folder or of permission. Changes
// nothing.
void require_writable(const std::filesystem::path& path);

// A link is followed, and a device or a pipe is written as it is.
void write_file(const std::filesystem::path& path, std::string_view text);

// Whether it exists and is no regular file or folder, as /dev/stdout.
bool is_stream(const std::filesystem::path& path);

}  // namespace rvvtune
