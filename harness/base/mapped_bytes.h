// Bytes that may be too many for the heap. Failures throw InputError.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string_view>

namespace quantfuzz::harness {

struct SharedBytes {
  std::shared_ptr<const void> owner;
  std::string_view view;
};

// A large file is mapped. A small one is read, since a process may hold only so many mappings.
SharedBytes map_file(const std::filesystem::path& path);

// Zero-filled memory that forked children share with this process.
std::shared_ptr<char> shared_memory(std::size_t size);

// Memory to write a converted tensor in. A large block is a mapping of a nameless file in $TMPDIR or
// /var/tmp, so that the system can page it out.
std::shared_ptr<char> scratch_bytes(std::size_t size);

}  // namespace quantfuzz::harness
