#include "session/tree/commit_message.h"

#include <algorithm>

#include "base/first_few.h"
#include "base/text.h"

namespace smith::session {
namespace {

constexpr size_t kMaxSubjectBytes = 72;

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
    const std::string text(trim(printable(summary)));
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
