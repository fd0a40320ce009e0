#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "sandbox/python/python.h"

namespace smith::sandbox {

/// Checkpoints of the files in an interpreter's scratch folders, which lie in the jail's memory. They are read and
/// written through its channel, and held here. Checkpoints share the files that have not changed.
class ScratchCheckpoints {
 public:
  /// `python` was made from the other two, and must outlive it. Together the checkpoints hold at most four times the
  /// limit on scratch files, and the oldest make room.
  ScratchCheckpoints(Python& python, const Setup& setup, const Surroundings& surroundings);

  /// The host's folders that the code may write a private view of. No checkpoint holds those.
  [[nodiscard]] const std::vector<std::string>& left_out() const { return left_out_; }

  /// Ids go up. If the files cannot be read, that is an input error.
  Result<> keep(int64_t id, const Deadline& deadline);
  [[nodiscard]] bool has(int64_t id) const { return kept_.contains(id); }
  Result<> roll_back(int64_t id, const Deadline& deadline);
  void drop(int64_t id) { kept_.erase(id); }

 private:
  struct File {
    std::string stamp;
    std::shared_ptr<const std::string> bytes;
  };
  struct Checkpoint {
    Frame entries;                      ///< As runner/scratch.py lists them.
    std::map<std::string, File> files;  ///< By path.
  };

  Result<std::string> read(const std::string& path, size_t size, const Deadline& deadline);
  [[nodiscard]] size_t held_bytes() const;

  Python& python_;
  size_t max_bytes_;
  std::vector<std::string> folders_;
  std::vector<std::string> left_out_;
  std::map<int64_t, Checkpoint> kept_;
};

}  // namespace smith::sandbox
