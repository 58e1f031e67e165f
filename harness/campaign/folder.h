// A campaign's folder: corpus/OP/, findings/ and its statistics. One process at a time may hold it.
#pragma once

#include "harness/finding/report.h"

namespace quantfuzz::harness {

inline constexpr int kCampaignFormat = 1;
inline constexpr const char* kDefaultCampaignFolder = "campaign";

// Totals over all runs in the folder.
struct CampaignState {
  struct FindingFacts {
    std::int64_t count = 1;
    Shape original_shape;
  };

  std::int64_t runs = 0;
  std::map<std::string, std::vector<TimelinePoint>> timelines;  // By operator. The last point has its totals.
  std::map<std::string, FindingFacts> findings;                 // By key.
};

class CampaignFolder {
 public:
  // Creates the folder if need be, locks it, and removes a killed run's temporary files. Throws InputError.
  explicit CampaignFolder(std::filesystem::path path);
  CampaignFolder(const CampaignFolder&) = delete;
  CampaignFolder& operator=(const CampaignFolder&) = delete;
  ~CampaignFolder();

  static bool exists(const std::filesystem::path& path);

  [[nodiscard]] std::filesystem::path findings() const { return path_ / "findings"; }
  [[nodiscard]] std::filesystem::path corpus(const Operator& op) const { return path_ / "corpus" / op.name; }
  [[nodiscard]] std::int64_t corpus_size(const Operator& op) const;
  // Creates the corpus folder and tries it, since libFuzzer ignores a failed write. Throws InputError.
  void require_writable_corpus(const Operator& op) const;
  // Removes truncated inputs. libFuzzer does not write atomically, so a kill or a full disk can leave one.
  void remove_truncated_inputs(const Operator& op) const;

  // Replaces the scratch folder with an empty one. The destructor removes it.
  [[nodiscard]] std::filesystem::path new_scratch() const;
  static std::string corpus_from_scratch(const Operator& op);

  CampaignState& state() { return state_; }
  void save_state();

 private:
  class Lock {
   public:
    explicit Lock(const std::filesystem::path& folder);
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock();

   private:
    int descriptor_;
  };

  void load_state();

  std::filesystem::path path_;
  Lock lock_;
  CampaignState state_;
};

// The regular files at any depth, sorted, without hidden ones. Empty if the folder does not exist.
std::vector<std::filesystem::path> files_under(const std::filesystem::path& folder);

}  // namespace quantfuzz::harness
