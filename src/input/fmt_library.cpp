// The compiled part of fmt. As headers only, it is compiled into every unit, which costs seconds
// each; and a cross build cannot link the build machine's libfmt.
//
// These two functions reach all that the other units leave undefined. This file is built without
// inlining, so all of that keeps its symbol.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

namespace {

[[gnu::used]] std::string (*const kFormat)(fmt::string_view, fmt::format_args) = fmt::vformat;
[[gnu::used]] void (*const kPrint)(fmt::string_view, fmt::format_args) = fmt::vprint;

}  // namespace
