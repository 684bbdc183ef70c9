// Names for the files that the user did not name.
#pragma once

#include <string>
#include <string_view>

namespace rvvtune {

// Only `extension` counts as one: the dot of "qwen2.5-bf16" does not.
std::string without(std::string_view extension, const std::string& name);

// Throws InputError if there is a file whose first line lacks `opening`, and so is not the tool's
// own.
void require_replaceable(const std::string& path, std::string_view opening, std::string_view kind,
                         std::string_view option);

// A path under results/local/, without an extension.
std::string local_base(std::string title);

// `base`, with a number if an earlier run has left files of that name.
std::string unused_stem(const std::string& base);

}  // namespace rvvtune
