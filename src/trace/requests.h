// What a traced program can ask of the simulator. It asks with `ecall`, like a system call, under
// numbers that Linux does not have.
#pragma once

#include <cstdint>

namespace rvvtune {

enum class Service : std::uint16_t {
  start = 0x8000,  // Model what follows, and forget the cost so far. The caches keep their lines.
  stop,            // End the simulation.
  fork,            // (function, argument, team): threads 1 and up call function(argument, thread).
  barrier,
  join,          // A barrier after which only thread 0 goes on.
  name_routine,  // (function, part): indirect calls of it are booked to that part.
  piece,         // (kind): a piece of work follows. The answer is 0 if it may be left out.
};

}  // namespace rvvtune
