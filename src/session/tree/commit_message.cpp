#include "session/tree/commit_message.h"

#include <algorithm>

#include "base/first_few.h"
#include "base/text.h"

namespace smith::session {
namespace {

constexpr size_t kMaxSubjectBytes = 72;

/// "I added a test" becomes "Added a test". A summary is said to the user, but the commit is the user's own.
std::string without_speaker(std::string_view summary) {
  for (const std::string_view speaker : {"I have ", "I've ", "I’ve ", "I "}) {
    if (!summary.starts_with(speaker)) continue;
    std::string rest(summary.substr(speaker.size()));
    if (rest.empty() || rest[0] < 'a' || rest[0] > 'z') break;
    rest[0] = static_cast<char>(rest[0] - 'a' + 'A');
    return rest;
  }
  return std::string(summary);
}

/// Leaves out the later paragraphs that ask the user something, or tell them of their own work.
std::string without_asides(std::string_view summary) {
  std::vector<std::string> kept;
  while (!summary.empty()) {
    const std::string_view paragraph = summary.substr(0, summary.find("\n\n"));
    summary.remove_prefix(std::min(paragraph.size() + 2, summary.size()));
    const bool is_aside = paragraph.starts_with("You ") || paragraph.starts_with("Your ") || paragraph.ends_with('?');
    if (kept.empty() || !is_aside) kept.emplace_back(paragraph);
  }
  return join(kept, "\n\n");
}

/// The first sentence or line, cut between words if it is long.
std::string subject_of(std::string_view summary) {
  std::string_view line = summary.substr(0, summary.find('\n'));
  line = trim(line.substr(std::min(line.find_first_not_of("# "), line.size())));
  // A full stop before a small letter more likely ends an abbreviation.
  for (size_t stop = line.find(". "); stop != std::string_view::npos; stop = line.find(". ", stop + 1)) {
    if (const char next = line[stop + 2]; next < 'a' || next > 'z') line = line.substr(0, stop);
  }
  if (line.ends_with('.') || line.ends_with(':')) line.remove_suffix(1);
  if (line.size() <= kMaxSubjectBytes) return std::string(line);
  const std::string_view start = first_bytes(line, kMaxSubjectBytes - 3);
  return fmt::format("{}...", start.substr(0, start.rfind(' ')));
}

}  // namespace

std::string commit_message(const std::vector<std::string>& summaries, const std::vector<std::string>& files) {
  std::vector<std::string> texts;
  for (const std::string& summary : summaries) {
    const std::string text = without_speaker(without_asides(trim(printable(summary))));
    // `final_answer(None)` says nothing.
    if (!subject_of(text).empty() && text != "None" && std::ranges::count(texts, text) == 0) texts.push_back(text);
  }
  if (texts.empty()) return subject_of("Change " + first_few(files)) + "\n";
  const std::string subject = subject_of(texts.front());
  // What the subject has said in full is not said again.
  if (std::string& first = texts.front(); first.starts_with(subject)) {
    first.erase(0, first.find_first_not_of(".: \n", subject.size()));
  }
  std::erase(texts, "");
  texts.insert(texts.begin(), subject);
  return join(texts, "\n\n") + "\n";
}

}  // namespace smith::session
