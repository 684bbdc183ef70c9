#include "machine/board.h"

#include <bit>

#include "cpu/rounding.h"
#include "input/embedded.h"
#include "input/hash.h"
#include "input/record.h"

namespace rvvtune {

template <class Io>
static void fields(Io& io, ModelConstant& constant) {
  io.required("value", constant.value);
  io.if_set("source", constant.source);
  io.if_set("fitted", constant.fitted);
  io.if_set("assumption", constant.assumption);
  io.if_set("range", constant.range);
}

template <class Io>
static void fields(Io& io, ModelErrors& errors) {
  io.required("validated_dtypes", errors.validated_dtypes);
  io.required("validated", errors.validated);
  io.required("others", errors.others);
  io.if_set("source", errors.source);
}

template <class Io>
static void fields(Io& io, Board& board) {
  io.derived("profile_version", [] { return kProfileVersion; });
  io.required("name", board.name);
  io.required("core", board.core);
  io.required("llvm_cpu", board.llvm_cpu);
  io.required("vlen", board.vlen);
  io.required("extensions", board.extensions);
  io.required("cores", board.cores);
  io.if_set("matrix_cores", board.unit_cores);
  io.required("cores_per_l2", board.caches.cores_per_l2);
  io.required("l1d_bytes", board.caches.l1d_bytes);
  io.required("l1d_ways", board.l1d_ways);
  io.required("l2_bytes", board.caches.l2_bytes);
  io.required("l2_ways", board.l2_ways);
  io.if_set("geometry_source", board.geometry_source);
  io.if_set("throttles_at_celsius", board.throttles_at_celsius);
  io.if_set("events_source", board.events_source);
  io.if_set("events", board.events);
  io.required("model", board.model);
  io.required("errors", board.errors);
}

namespace {

void require(bool holds, const Field& field, std::string_view what) {
  if (!holds) {
    throw InputError("{}: must be {}", field.place(), what);
  }
}

void require_around(const Field& range, double value) {
  const auto ends = read_as<std::vector<double>>(range);
  require(ends.size() == 2 && ends[0] <= value && value <= ends[1], range,
          fmt::format("[low, high], with {} between them", value));
}

void check_board(const Board& board, const Field& field) {
  constexpr std::int64_t kMostCores = 256;
  constexpr std::int64_t kMostWays = 64;
  constexpr std::int64_t kMostCacheBytes = 64 << 20;
  const std::int64_t vlen = field["vlen"].integer(rvvgemm::kMinVlen, rvvgemm::kMaxVlen);
  require(std::has_single_bit(static_cast<std::uint64_t>(vlen)), field["vlen"], "a power of two");
  require(contains(board.extensions, "v"), field["extensions"], "a list that has \"v\"");
  for (const Field& extension : field["extensions"].items()) {
    const auto plain = [](unsigned char letter) { return std::isalnum(letter) != 0; };
    require(std::ranges::all_of(extension.text(), plain), extension, "a name such as \"zvfh\"");
  }
  static_cast<void>(field["cores_per_l2"].integer(1, field["cores"].integer(1, kMostCores)));
  if (board.unit_cores != 0) {
    constexpr int kMostMatrixCores = 32;
    static_cast<void>(field["matrix_cores"].integer(0, std::min(board.cores, kMostMatrixCores)));
    require(board.vlen == rvvgemm::kIme.vlen, field["matrix_cores"], "0 unless vlen is 256");
  }
  for (const std::string cache : {"l1d", "l2"}) {
    const std::int64_t set_bytes =
        field[cache + "_ways"].integer(1, kMostWays) * std::int64_t{rvvgemm::kCacheLine};
    const Field bytes = field[cache + "_bytes"];
    require(bytes.integer(set_bytes, kMostCacheBytes) % set_bytes == 0, bytes,
            fmt::format("a multiple of {}, the bytes of a line in each way", set_bytes));
  }
  for (const auto& [name, constant] : board.model) {
    if (!constant.range.empty()) {
      require_around(field["model"][name]["range"], constant.value);
    }
  }
  for (const char* kind : {"validated", "others"}) {
    require_around(field["errors"][kind], 1);
    require(field["errors"][kind].items()[0].number() > 0, field["errors"][kind], "above 0");
  }
}

}  // namespace

const char* const kUsualBoard = "k1";
const char* const kUnitRate = "matrix_macs_per_cycle";
const char* const kUnitPeer = "ggml-ime";

Board read_board(const Field& field) {
  if (!field.json().is_object() || !field.find("profile_version")) {
    throw InputError(
        "{}: not a board's profile: it has no profile_version; rvvgemm-tune calibrate writes one",
        field.place());
  }
  if (const auto version = read_as<int>(field["profile_version"]); version > kProfileVersion) {
    throw InputError("{}: profile_version {} needs a newer rvvgemm-tune; this one reads up to {}",
                     field.place(), version, kProfileVersion);
  }
  auto board = read_as<Board>(field);
  board.origin = field.place();
  check_board(board, field);
  // A stored profile may have one cost for all lines that DRAM does not get in order.
  if (board.model.contains("scattered_line_cost")) {
    board.model.emplace("interleaved_line_cost", board.model.at("scattered_line_cost"));
  }
  return board;
}

Json board_json(const Board& board) { return json_of(board); }

rvvgemm::Target Board::target() const {
  rvvgemm::Features features = rvvgemm::features_named(extensions);
  features.remove({rvvgemm::Feature::zvfbfwma});  // LLVM has no model of a core with it
  const rvvgemm::CpuSet with_unit = rvvgemm::cpu_range(0, unit_cores);
  const rvvgemm::CpuSet others = rvvgemm::cpu_range(0, cores) & ~with_unit;
  const rvvgemm::Chip chip{
      .classes = {{{.cpus = with_unit,
                    .vlen = vlen,
                    .units = {rvvgemm::Feature::ime},
                    .caches = caches,
                    .workers = with_unit},
                   {.cpus = others, .vlen = vlen, .caches = caches, .workers = others}}},
      .workers_are_known = true};
  return rvvgemm::on_chip({features, vlen, cores}, chip);
}

Board board_named(const std::string& name_or_path) {
  const std::vector<std::string> ids = embedded_names("boards");
  const std::filesystem::path path = name_or_path;
  std::error_code ignored;
  if (!contains(ids, lower_case(name_or_path)) &&
      (std::filesystem::exists(path, ignored) || path.has_parent_path() || path.has_extension())) {
    Board board = read_board(Field(read_json(path, kMostSettingsBytes), name_or_path));
    board.file = name_or_path;
    // Reports of one file name must not pass for comparable once its values have changed.
    const std::string hash = stable_hash(json_text(board_json(board), -1));
    board.id = fmt::format("{}@{}", path.filename().string(), hash.substr(hash.size() / 2));
    return board;
  }
  const std::string& name = ids[choose("board", name_or_path, ids)];
  Board board = read_board(Field(embedded_json("boards", name), name));
  board.id = name;
  return board;
}

std::optional<Board> board_with_core(std::string_view core) {
  for (const std::string& id : embedded_names("boards")) {
    if (Board board = board_named(id); board.core == core) {
      return board;
    }
  }
  return std::nullopt;
}

}  // namespace rvvtune
