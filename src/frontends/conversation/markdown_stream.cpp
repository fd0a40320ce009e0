#include "frontends/conversation/markdown_stream.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace smith::conversation {

void MarkdownStream::add(std::string_view text) {
  text_ += text;
  while (!python_ && scanned_ < text_.size()) {
    // A line that is indented may belong to the list item before it.
    if (follows_blank_line_ && !trim(rest().substr(scanned_, 1)).empty()) finished_ = scanned_;
    const size_t end = text_.find('\n', scanned_);
    if (end == std::string::npos) return;
    take_in_line(trim(rest().substr(scanned_, end - scanned_)));
    scanned_ = end + 1;
  }
}

void MarkdownStream::take_in_line(std::string_view line) {
  follows_blank_line_ = fence_.empty() && line.empty();
  if (!line.starts_with("```") && !line.starts_with("~~~")) return;
  const size_t marks = std::min(line.find_first_not_of(line.front()), line.size());
  const std::string language = to_lower(trim(line.substr(marks)));
  if (!fence_.empty()) {
    if (language.empty() && line.starts_with(fence_)) fence_.clear();
  } else if (holds_python_ && language == "python") {
    python_ = scanned_;
  } else if (!contains(language, "`")) {
    fence_ = line.substr(0, marks);
  }
}

std::string_view MarkdownStream::certain_prose() const {
  const std::string_view line = trim(rest().substr(scanned_));
  const bool may_open_block = holds_python_ && !python_ && (line.empty() || line[0] == '`' || line[0] == '~');
  return may_open_block ? rest().substr(0, scanned_) : rest_before_python();
}

std::string MarkdownStream::take_finished() {
  const size_t bytes = std::exchange(finished_, 0);
  std::string finished = text_.substr(0, bytes);
  text_.erase(0, bytes);
  scanned_ -= bytes;
  if (python_) *python_ -= bytes;
  return finished;
}

}  // namespace smith::conversation
