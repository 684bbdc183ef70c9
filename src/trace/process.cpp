#include "trace/process.h"

#include <elf.h>
#include <sys/mman.h>

#include "cpu/rounding.h"
#include "input/error.h"
#include "input/file.h"

namespace rvvtune {
namespace {

constexpr std::size_t kPageBytes = 4096;
constexpr std::size_t kStackBytes = std::size_t{1} << 20;
constexpr std::size_t kUsualBytes = std::size_t{512} << 20;  // for the code, the stacks and a heap

// From Linux's asm-generic/unistd.h.
enum class SystemCall : std::uint8_t {
  write = 64,
  writev = 66,
  exit_group = 94,
  futex = 98,
  tgkill = 131,
  brk = 214,
  munmap = 215,
  mmap = 222,
  mprotect = 226,
  madvise = 233,
};

template <class Header>
Header header_at(const std::string& bytes, std::size_t offset) {
  Header header{};
  bytes.copy(reinterpret_cast<char*>(&header), sizeof header, std::min(offset, bytes.size()));
  return header;
}

std::vector<Elf64_Phdr> segments_of(const std::string& bytes) {
  const auto file = header_at<Elf64_Ehdr>(bytes, 0);
  std::vector<Elf64_Phdr> segments(file.e_phnum);
  for (std::size_t i = 0; i < segments.size(); ++i) {
    segments[i] = header_at<Elf64_Phdr>(bytes, file.e_phoff + i * sizeof(Elf64_Phdr));
  }
  return segments;
}

std::byte* reserve(std::size_t bytes) {
  void* const memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) {
    throw std::bad_alloc();
  }
  return static_cast<std::byte*>(memory);
}

}  // namespace

Executable::Executable(std::string file)
    : path(std::move(file)), bytes(read_file(path, kMostReportBytes)) {
  const auto header = header_at<Elf64_Ehdr>(bytes, 0);
  const auto is_sound = [this](const Elf64_Phdr& one) {
    return one.p_type != PT_INTERP && one.p_offset + one.p_filesz <= bytes.size() &&
           one.p_vaddr + one.p_memsz < kUsualBytes;
  };
  if (!bytes.starts_with(ELFMAG) || header.e_machine != EM_RISCV || header.e_type != ET_EXEC ||
      !std::ranges::all_of(segments_of(bytes), is_sound)) {
    throw InputError("{} is no static riscv64 program, so it cannot be traced; build it again",
                     path);
  }
}

void Process::Unmap::operator()(std::byte* memory) const { munmap(memory, bytes); }

Process::Process(const Launch& launch)
    : path_(launch.program.path),
      memory_(reserve(kUsualBytes + launch.heap_bytes), {kUsualBytes + launch.heap_bytes}) {
  const std::string& file = launch.program.bytes;
  const auto header = header_at<Elf64_Ehdr>(file, 0);
  Address headers = 0;
  for (const Elf64_Phdr& segment : segments_of(file)) {
    const auto data = std::string_view(file).substr(segment.p_offset, segment.p_filesz);
    if (segment.p_type == PT_LOAD) {
      next_free_ = std::max(next_free_, segment.p_vaddr + segment.p_memsz);
      std::memcpy(writable(segment.p_vaddr, data.size()), data.data(), data.size());
      headers = segment.p_offset == 0 ? segment.p_vaddr + header.e_phoff : headers;
    } else if (segment.p_type == PT_TLS) {
      thread_data_ = data;
      thread_bytes_ = segment.p_memsz;
    }
  }

  // The stack has the count of arguments, their list, the environment's, and facts for libc. The
  // texts lie apart, so that their length moves no variable to another cache line.
  constexpr std::size_t kListBytes = 4096;
  first_ = {header.e_entry, allocate(kStackBytes) + kStackBytes - kListBytes};
  std::vector<std::uint64_t> words{1 + launch.arguments.size(), push("traced")};
  for (const std::vector<std::string>* list : {&launch.arguments, &launch.environment}) {
    for (const std::string& text : *list) {
      words.push_back(push(text));
    }
    words.push_back(0);
  }
  words.insert(words.end(), {AT_PHDR, headers, AT_PHNUM, header.e_phnum, AT_PAGESZ, kPageBytes,
                             AT_RANDOM, push(""), AT_NULL, 0});
  const std::span list = std::as_bytes(std::span(words));
  std::ranges::copy(list, writable(first_.stack, list.size()));
}

Address Process::allocate(std::size_t bytes) {
  const Address start = rvvgemm::round_up(next_free_, kPageBytes);
  if (bytes > memory_.get_deleter().bytes || start + bytes > memory_.get_deleter().bytes) {
    fail("it took more memory than was foreseen");
  }
  next_free_ = start + rvvgemm::round_up(bytes, kPageBytes);
  return start;
}

Address Process::push(std::string_view bytes) {
  const Address start = allocate(bytes.size() + 1);
  bytes.copy(reinterpret_cast<char*>(writable(start, bytes.size())), bytes.size());
  return start;
}

// A thread's variables follow its pointer, and libc's record of it comes before. That ends
// with a pointer to a table, whose second entry tells position-independent code where they are.
ThreadStart Process::new_thread() {
  const Address variables = allocate(kStackBytes + thread_bytes_ + 1) + kStackBytes;
  thread_data_.copy(reinterpret_cast<char*>(writable(variables, thread_bytes_)), thread_bytes_);
  const Address table = variables - kPageBytes;
  write(variables - 16, table);
  write(table + 16, variables);
  return {0, table, variables};
}

void Process::print(Address text, std::size_t bytes) {
  output_.append(reinterpret_cast<const char*>(bytes == 0 ? nullptr : writable(text, bytes)),
                 bytes);
}

std::int64_t Process::system_call(std::uint64_t number,
                                  std::span<const std::uint64_t, 6> arguments) {
  const std::size_t printed = output_.size();
  switch (static_cast<SystemCall>(std::min<std::uint64_t>(number, UINT8_MAX))) {
    case SystemCall::write:
      print(arguments[1], arguments[2]);
      return static_cast<std::int64_t>(output_.size() - printed);
    case SystemCall::writev:
      for (Address part = arguments[1]; part < arguments[1] + 16 * arguments[2]; part += 16) {
        print(read<Address>(part), read<std::size_t>(part + 8));
      }
      return static_cast<std::int64_t>(output_.size() - printed);
    case SystemCall::mmap:
      return static_cast<std::int64_t>(
          arguments[2] != PROT_READ
              ? allocate(arguments[1])
              : std::exchange(next_zeros_,
                              next_zeros_ + rvvgemm::round_up(arguments[1], kPageBytes)));
    case SystemCall::brk:  // which so fails, and malloc turns to mmap
    case SystemCall::futex:
    case SystemCall::munmap:
    case SystemCall::mprotect:
    case SystemCall::madvise:
      return 0;
    case SystemCall::exit_group:
    case SystemCall::tgkill:
      fail("it ended too early");
  }
  return -ENOSYS;
}

void Process::fail(std::string_view cause) const {
  throw std::runtime_error(fmt::format("tracing {} failed: {}{}{}", path_, cause,
                                       output_.empty() ? "" : ", and said: ", output_));
}

void Process::fail_at(Address address) const {
  fail(fmt::format("it used the address {:#x}, which it may not", address));
}

}  // namespace rvvtune
