#include "harness/dump/staged_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "harness/base/file_io.h"
#include "harness/base/mapped_bytes.h"

namespace quantfuzz::harness {

namespace fs = std::filesystem;

constexpr std::string_view kStagePrefix = ".quantfuzz-";

StagedFolder::StagedFolder(fs::path folder) : folder_(std::move(folder)) {
  made_folder_ = make_folders(folder_);
  // Each writer holds a shared lock. One that is alone may remove what killed writers have left.
  lock_ = ::open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (std::error_code ignored; ::flock(lock_, LOCK_EX | LOCK_NB) == 0) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_, ignored)) {
      const std::string name = entry.path().filename();
      if (name.starts_with(kStagePrefix) && name.size() == kStagePrefix.size() + 6)
        fs::remove_all(entry, ignored);
    }
  }
  ::flock(lock_, LOCK_SH);
  std::string stage = folder_ / (std::string(kStagePrefix) + "XXXXXX");
  if (::mkdtemp(stage.data()) == nullptr)
    throw InputError("cannot write in {}: {}", folder_.string(), std::strerror(errno));
  stage_ = stage;
}

StagedFolder::~StagedFolder() {
  std::error_code ignored;
  fs::remove_all(stage_, ignored);
  ::close(lock_);
  if (made_folder_) ::rmdir(folder_.c_str());  // Succeeds only if the folder is still empty.
}

bool StagedFolder::had(const std::string& name) const {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(folder_ / name, ignored));
}

void StagedFolder::refuse(const std::string& name) const {
  throw Clash("{} exists, and belongs to other cases; nothing was written. Use a new folder",
              (folder_ / name).string());
}

void StagedFolder::require_absent(const std::string& name) const {
  if (had(name)) refuse(name);
}

void StagedFolder::stage(const std::string& name, std::string_view contents) {
  write_new_file(stage_ / name, contents);
  names_.push_back(name);
}

void StagedFolder::add(const std::string& name, std::string_view contents) {
  if (!had(name)) return stage(name, contents);
  if (map_file(folder_ / name).view != contents) refuse(name);
}

void StagedFolder::add_or_extend(const std::string& name, std::string_view contents) {
  if (!had(name)) return stage(name, contents);
  const SharedBytes old = map_file(folder_ / name);
  if (old.view.starts_with(contents)) return;
  if (!contents.starts_with(old.view)) refuse(name);
  stage(name, contents);
}

void StagedFolder::commit() {
  for (const std::string& name : names_) {
    std::error_code error;
    fs::rename(stage_ / name, folder_ / name, error);
    if (error) throw InputError("cannot write {}: {}", (folder_ / name).string(), error.message());
  }
  names_.clear();
  sync_folder(folder_);
}

}  // namespace quantfuzz::harness
