// A static riscv64 Linux program in memory, and the few system calls that it needs to start.
#pragma once

#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace rvvtune {

using Address = std::uint64_t;

struct Executable {
  // Throws InputError if the file is no such program.
  explicit Executable(std::string file);

  std::string path;
  std::string bytes;
};

struct Launch {
  const Executable& program;
  std::vector<std::string> arguments;
  std::vector<std::string> environment = {};
  std::size_t heap_bytes = 0;  // that it may allocate, besides what any small program does
};

// Where a thread begins.
struct ThreadStart {
  Address pc;
  Address stack;
  Address thread_pointer = 0;
};

class Process {
 public:
  // Memory that is mapped read-only lies here. It reads as zeros and takes none of the host's.
  static constexpr Address kZeros = Address{1} << 37;

  explicit Process(const Launch& launch);

  [[nodiscard]] ThreadStart first_thread() const { return first_; }
  ThreadStart new_thread();  // with no pc yet

  // It gives the result. Throws std::runtime_error, with the program's output, if that ends.
  std::int64_t system_call(std::uint64_t number, std::span<const std::uint64_t, 6> arguments);
  [[nodiscard]] const std::string& output() const { return output_; }

  // Null for zeros. Throws std::runtime_error for an address that is not mapped.
  [[nodiscard]] const std::byte* readable(Address address, std::size_t bytes) const {
    return address >= kZeros && address < next_zeros_ ? nullptr : writable(address, bytes);
  }
  [[nodiscard]] std::byte* writable(Address address, std::size_t bytes) const {
    if (address < kLowest || address >= next_free_ || bytes > next_free_ - address) [[unlikely]] {
      fail_at(address);
    }
    return memory_.get() + address;
  }

  template <class Value>
  [[nodiscard]] Value read(Address address) const {
    Value value{};
    if (const std::byte* const from = readable(address, sizeof value)) {
      std::memcpy(&value, from, sizeof value);
    }
    return value;
  }
  void write(Address address, auto value) const {
    std::memcpy(writable(address, sizeof value), &value, sizeof value);
  }

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  static constexpr Address kLowest = 4096;

  struct Unmap {
    std::size_t bytes;
    void operator()(std::byte* memory) const;
  };

  [[noreturn]] void fail_at(Address address) const;
  Address allocate(std::size_t bytes);
  Address push(std::string_view bytes);
  void print(Address text, std::size_t bytes);

  std::string path_;
  std::unique_ptr<std::byte, Unmap> memory_;
  Address next_free_ = 0;
  Address next_zeros_ = kZeros;
  ThreadStart first_{};
  std::string_view thread_data_;  // what each thread's own variables start as
  std::size_t thread_bytes_ = 0;
  std::string output_;
};

}  // namespace rvvtune
