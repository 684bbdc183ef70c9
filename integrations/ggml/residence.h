// Keeps a model in memory once, and locked there if the engine locks it.
#pragma once

#include <cstddef>
#include <span>

namespace rvvgemm::llama {

// Gives up the whole pages of `bytes`, if they are a read-only view of a file. They come back from
// the file if anything reads them. False if they are not.
bool release_if_mapped(std::span<const std::byte> bytes);

bool engine_locks_memory();

void lock_in_memory(std::span<const std::byte> bytes);

}  // namespace rvvgemm::llama
