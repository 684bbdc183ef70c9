#include "result/tuned_run.h"

#include "input/hash.h"
#include "input/record.h"

namespace rvvtune {
namespace {

std::vector<Varied> read_space(const Field& search) {
  std::vector<Varied> space;
  const auto lists = search.find("space");
  for (const std::string& name : lists ? lists->keys() : std::vector<std::string>()) {
    Varied& varied = space.emplace_back(Varied{name, {}});
    for (const Field& value : lists->list(name)) {
      varied.values.push_back(value.json().is_string() ? value.text()
                                                       : std::to_string(read_as<int>(value)));
    }
  }
  return space;
}

Json space_json(const std::vector<Varied>& space) {
  Json lists = Json::object();
  for (const Varied& varied : space) {
    Json& list = lists[varied.name] = Json::array();
    for (const std::string& value : varied.values) {
      const long number = std::strtol(value.c_str(), nullptr, 10);
      list.push_back(std::to_string(number) == value ? Json(number) : Json(value));
    }
  }
  return {{"space", lists}};
}

}  // namespace

template <class Io>
static void fields(Io& io, Job& job) {
  fields(io, job.problem);
  io("calls", job.calls);
}

template <class Io>
void fields(Io& io, Build& build) {
  io.if_set("version", build.version);
  io.if_set("id", build.id);
  io.if_set("compiler", build.compiler);
  io.if_set("kernel_compiler", build.kernel_compiler);
  io.if_set("modelled_code", build.modelled_code);
  io.if_set("llvm_mca", build.llvm_mca);
}

template <class Io>
void fields(Io& io, SearchSettings& search) {
  io.if_set("strategy", search.strategy);
  io("seed", search.seed);
  io.by(search.space, read_space, space_json);
}

template <class Io>
void fields(Io& io, TunedRun& run) {
  io("machine", run.machine);
  io("build", run.build);
  io("problems", run.jobs);
  io("search", run.search);
  io.if_set("peer", run.peer);
  io.if_set("kernel", run.kernel);
}

std::string run_id(const std::vector<Job>& jobs, const SearchSettings& search) {
  return stable_hash(json_text(Json::array({json_of(jobs), json_of(search)}), -1));
}

template void fields(RecordReader&, Build&);
template void fields(RecordWriter&, Build&);
template void fields(RecordReader&, SearchSettings&);
template void fields(RecordWriter&, SearchSettings&);
template void fields(RecordReader&, TunedRun&);
template void fields(RecordWriter&, TunedRun&);

}  // namespace rvvtune
