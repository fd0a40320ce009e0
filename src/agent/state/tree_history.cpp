#include "agent/state/tree_history.h"

#include <algorithm>

#include "base/text.h"

namespace smith::agent {
namespace {

std::string listed_for_model(std::vector<std::string> files) {
  constexpr size_t kMostListed = 50;
  if (const size_t count = files.size(); count > kMostListed) {
    files.resize(kMostListed);
    files.push_back(fmt::format("and {} more", count - kMostListed));
  }
  return join(files, ", ");
}

}  // namespace

void TreeHistory::note_applied(Applied applied, int64_t step) {
  if (applied.files.empty()) return;
  for (const std::string& file : applied.files) {
    applied_after_[file] = step;
    only_changed_by_us_.emplace(file, applied.patch_file);
  }
  for (Summary& summary : summaries_) summary.is_applied = true;
  last_applied_ = uncommitted_.emplace_back(std::move(applied));
}

void TreeHistory::note(const event::PatchApplied& applied, int64_t step) {
  if (applied.is_new_branch) return;
  note_applied({applied.patch_file, applied.written}, step);
  if (!applied.commit.empty()) {
    uncommitted_.clear();
    only_changed_by_us_.clear();
    summaries_.clear();
  }
  if (applied.is_reversal) return;
  notes_.push_back(
      {fmt::format("The user has {} your changes so far. They are still in your workspace, but no longer in "
                   "get_patch().",
                   applied.commit.empty() ? "applied" : "committed")});
}

void TreeHistory::note(const event::TreeChanged& changed, int64_t step) {
  note_applied({changed.patch_file, changed.applied}, step);
  for (const std::string& file : changed.files) only_changed_by_us_.erase(file);
  if (!changed.applied.empty())
    notes_.push_back({fmt::format("The user has applied your changes to {}.", listed_for_model(changed.applied))});
  if (!changed.head.empty()) notes_.push_back({fmt::format("The user's repository is now on {}.", changed.head)});
  if (!changed.files.empty()) {
    notes_.push_back(
        {fmt::format("The user has changed, added or deleted these files, and your workspace has their "
                     "edits: {}. Read a file again before you rely on it.",
                     listed_for_model(changed.files))});
  }
  // Advice on open conflicts is given anew with each change. Any other must last until the model has had it.
  if (changed.conflicts.empty() && !changed.advice.empty()) {
    notes_.push_back({changed.advice});
  } else {
    conflict_advice_ = changed.advice;
  }
}

void TreeHistory::note_summary(int64_t turn, std::string text, std::vector<std::string> files) {
  summaries_.push_back({turn, std::move(text), std::move(files)});
}

void TreeHistory::note_told(int64_t turn) {
  for (Note& each : notes_) {
    if (each.told_in == 0) each.told_in = turn;
  }
  conflict_advice_.clear();
}

void TreeHistory::note_undone(int64_t turn) {
  std::erase_if(summaries_, [&](const Summary& summary) { return summary.turn >= turn; });
  for (Note& each : notes_) {
    if (each.told_in >= turn) each.told_in = 0;
  }
  conflict_advice_.clear();
}

std::vector<std::string> TreeHistory::untold_notes() const {
  std::vector<std::string> texts;
  for (const Note& each : notes_) {
    if (each.told_in == 0 && std::ranges::count(texts, each.text) == 0) texts.push_back(each.text);
  }
  if (!conflict_advice_.empty()) texts.push_back(conflict_advice_);
  return texts;
}

std::set<std::string> TreeHistory::applied_since(int64_t turn) const {
  std::set<std::string> files;
  for (const auto& [file, step] : applied_after_) {
    if (step >= turn) files.insert(file);
  }
  return files;
}

std::vector<std::string> TreeHistory::summaries_of(const std::vector<std::string>& files, bool holds_applied) const {
  std::vector<std::string> texts;
  for (const Summary& summary : summaries_) {
    const bool is_about_them =
        summary.files.empty() || std::ranges::find_first_of(summary.files, files) != summary.files.end();
    if (is_about_them && (holds_applied || !summary.is_applied)) texts.push_back(summary.text);
  }
  return texts;
}

}  // namespace smith::agent
