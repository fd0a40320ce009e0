#include "frontends/chat/input/history.h"

#include <sys/stat.h>

#include "base/file_lock.h"
#include "base/private_files.h"
#include "base/secret_text.h"
#include "base/text.h"
#include "schema/codec.h"

namespace smith::chat {
namespace {

constexpr size_t kMaxHistoryEntryBytes = 16'000;
constexpr size_t kMaxHistoryBytes = 256'000;

}  // namespace

InputHistory::InputHistory(fs::path file) : file_(std::move(file)) {
  std::error_code ignored;
  const std::string text =
      fs::is_regular_file(file_, ignored) ? read_file(file_, 4 * kMaxHistoryBytes).value_or("") : "";
  for (const std::string_view line : split_lines(text)) {
    if (const Result<Json> entry = parse_json(line); entry && entry->is_string())
      entries_.push_back(entry->get<std::string>());
  }
  shown_ = entries_.size();
}

void InputHistory::add(const std::string& entry) {
  if (!trim(entry).empty() && (entries_.empty() || entries_.back() != entry)) {
    entries_.push_back(entry);
    if (entry.size() <= kMaxHistoryEntryBytes && !may_hold_secret(entry, {})) ignore(save(entry));
  }
  shown_ = entries_.size();
}

Result<> InputHistory::save(const std::string& entry) const {
  SMITH_TRY(make_private_folders(file_.parent_path()));
  const Fd file = SMITH_TRY(wait_for_lock(file_, Deadline::after(Seconds(0.2))));
  if (::fchmod(file.get(), 0600) != 0) return fail_errno("cannot protect {}", file_.string());
  std::string text = to_text(Json(entry)) + "\n";
  if (::lseek(file.get(), 0, SEEK_END) > static_cast<off_t>(kMaxHistoryBytes)) {
    const std::string old = read_file(file_, 4 * kMaxHistoryBytes).value_or("");
    const std::string_view newer_half = last_bytes(old, kMaxHistoryBytes / 2);
    text.insert(0, newer_half.substr(newer_half.find('\n') + 1));
    if (::ftruncate(file.get(), 0) != 0 || ::lseek(file.get(), 0, SEEK_SET) != 0)
      return fail_errno("cannot shorten {}", file_.string());
  }
  return append_to(file.get(), text);
}

std::optional<std::string> InputHistory::older_with(const std::string& part, const std::string& typed) {
  if (shown_ == entries_.size() || typed != entries_[shown_]) draft_ = typed;
  for (size_t at = shown_; at-- > 0;) {
    if (entries_[at] == typed || !contains(to_lower(entries_[at]), to_lower(part))) continue;
    shown_ = at;
    return entries_[at];
  }
  return std::nullopt;
}

std::optional<std::string> InputHistory::older_match(const std::string& typed) {
  if (shown_ < entries_.size() && typed != entries_[shown_]) shown_ = entries_.size();
  return older_with(shown_ == entries_.size() ? typed : draft_, typed);
}

std::optional<std::string> InputHistory::newer() {
  if (shown_ == entries_.size()) return std::nullopt;
  return ++shown_ == entries_.size() ? draft_ : entries_[shown_];
}

}  // namespace smith::chat
