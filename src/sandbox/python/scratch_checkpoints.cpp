#include "sandbox/python/scratch_checkpoints.h"

#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "sandbox/python/launch.h"

namespace smith::sandbox {
namespace {

constexpr const char* kScratchHelper = "runner.scratch";
constexpr size_t kEntryFields = 5;
/// Small enough for an interpreter whose memory is nearly full.
constexpr size_t kScratchPieceBytes = 1 << 20;

size_t number_in_field(const std::string& field) {
  size_t number = 0;
  std::from_chars(field.data(), field.data() + field.size(), number);
  return number;
}

}  // namespace

ScratchCheckpoints::ScratchCheckpoints(Python& python, const Setup& setup, const Surroundings& surroundings)
    : python_(python), max_bytes_(static_cast<size_t>(4 * setup.config.max_disk_mb) << 20) {
  const jail::Launch launch = interpreter_launch(setup, surroundings);
  for (const jail::Mount& mount : launch.policy.mounts) {
    if (mount.access == jail::Access::scratch) folders_.push_back(mount.target);
    if (mount.access == jail::Access::copy_on_write) left_out_.push_back(mount.target);
  }
}

Result<std::string> ScratchCheckpoints::read(const std::string& path, size_t size, const Deadline& deadline) {
  std::string bytes;
  while (bytes.size() < size) {
    const size_t wanted = std::min(kScratchPieceBytes, size - bytes.size());
    const Frame piece = SMITH_TRY(
        python_.call(kScratchHelper, "read", {path, std::to_string(bytes.size()), std::to_string(wanted)}, deadline));
    if (piece.size() != 1 || piece[0].size() != wanted) return fail(Cause::input, "a file changed while it was read");
    bytes += piece[0];
  }
  return bytes;
}

size_t ScratchCheckpoints::held_bytes() const {
  std::set<const std::string*> seen;
  size_t bytes = 0;
  for (const auto& [id, checkpoint] : kept_) {
    for (const auto& [path, file] : checkpoint.files)
      bytes += seen.insert(file.bytes.get()).second ? file.bytes->size() : 0;
  }
  return bytes;
}

Result<> ScratchCheckpoints::keep(int64_t id, const Deadline& deadline) {
  Checkpoint made;
  made.entries = SMITH_TRY(python_.call(kScratchHelper, "listing", folders_, deadline));
  const Checkpoint none;
  const std::map<std::string, File>& earlier = (kept_.empty() ? none : kept_.rbegin()->second).files;
  size_t room = max_bytes_;
  for (size_t at = 0; at + kEntryFields <= made.entries.size(); at += kEntryFields) {
    if (!S_ISREG(number_in_field(made.entries[at + 1]))) continue;
    const std::string& path = made.entries[at];
    const size_t size = number_in_field(made.entries[at + 3]);
    if (size > room) return fail(Cause::input, "the working folder holds over {} MB", max_bytes_ >> 20);
    room -= size;
    File& file = made.files[path] = {made.entries[at + 4]};
    if (const auto old = earlier.find(path); old != earlier.end() && old->second.stamp == file.stamp) {
      file = old->second;
    } else {
      std::string bytes = SMITH_TRY(read(path, size, deadline));
      file.bytes = std::make_shared<const std::string>(std::move(bytes));
    }
  }
  kept_[id] = std::move(made);
  while (held_bytes() > max_bytes_) kept_.erase(kept_.begin());
  return {};
}

Result<> ScratchCheckpoints::roll_back(int64_t id, const Deadline& deadline) {
  const Checkpoint& checkpoint = kept_.at(id);
  const Frame emptied = SMITH_TRY(python_.call(kScratchHelper, "arrange", checkpoint.entries, deadline));
  for (const std::string& path : std::set(emptied.begin(), emptied.end())) {
    const auto file = checkpoint.files.find(path);
    for (size_t at = 0; file != checkpoint.files.end() && at < file->second.bytes->size(); at += kScratchPieceBytes)
      SMITH_TRY(
          python_.call(kScratchHelper, "append", {path, file->second.bytes->substr(at, kScratchPieceBytes)}, deadline));
  }
  SMITH_TRY(python_.call(kScratchHelper, "finish", checkpoint.entries, deadline));
  return {};
}

}  // namespace smith::sandbox
