// Whole-file reading and writing. Failures throw InputError with the path and the system's reason.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace quantfuzz::harness {

inline constexpr std::int64_t kMaxTextBytes = std::int64_t{1} << 30;

// Refuses a file that is longer than kMaxTextBytes.
std::string read_file(const std::filesystem::path& path);

// The first value of `field` in /proc/cpuinfo, or "".
std::string cpu_info(std::string_view field);

// Creates the folder and its parents. Returns whether it was missing.
bool make_folders(const std::filesystem::path& folder);

// Much faster than write_file_atomically(), for a folder that nobody reads until it is complete.
void write_new_file(const std::filesystem::path& path, std::string_view contents);

// Makes the renames in a folder survive a power failure, where the file system can.
void sync_folder(const std::filesystem::path& folder);

// Creates the parent folders. Even after a crash, `path` holds its old contents or all of the new.
void write_file_atomically(const std::filesystem::path& path, std::string_view contents);

}  // namespace quantfuzz::harness
