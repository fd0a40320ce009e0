#include "frontends/conversation/mentions.h"

#include <algorithm>

#include "base/environment.h"
#include "base/text.h"
#include "mcp/image_header.h"
#include "mcp/protocol.h"

namespace smith::conversation {
namespace {

constexpr size_t kMaxMentionBytes = 4'096;
constexpr size_t kMaxMentions = 100;

/// What may be a path at the start of `text`, as it was typed, with the longest first. A sentence may go on after it.
std::vector<std::string_view> spellings_at(std::string_view text) {
  text = text.substr(0, kMaxMentionBytes);
  if (text.starts_with('"')) {
    const size_t end = text.find_first_of("\"\n", 1);
    if (end == std::string_view::npos || end == 1 || text[end] != '"') return {};
    return {text.substr(0, end + 1)};
  }
  std::vector<std::string_view> spellings;
  for (text = text.substr(0, text.find_first_of(" \t\r\n")); !text.empty(); text.remove_suffix(1)) {
    spellings.push_back(text);
    if (!contains(".,:;!?)]'\"`", text.substr(text.size() - 1))) break;
  }
  // As in `@app.py:120`.
  if (const size_t colon = text.find(':'); colon != std::string_view::npos && colon > 0)
    spellings.push_back(text.substr(0, colon));
  return spellings;
}

/// Its last name stays as it is, because what a link in the project leads to is for the sandbox to say.
std::optional<fs::path> place_of_mention(std::string_view spelling, const fs::path& folder, const fs::path& project) {
  if (spelling.starts_with('"')) spelling = spelling.substr(1, spelling.size() - 2);
  for (const fs::path& start : {folder, project}) {
    std::error_code error;
    fs::path path = (start / with_home(std::string(spelling))).lexically_normal();
    if (!path.has_filename()) path = path.parent_path();
    if (start.empty() || !fs::exists(fs::symlink_status(path, error))) continue;
    return is_within(path, project) ? path : fs::weakly_canonical(path.parent_path(), error) / path.filename();
  }
  return std::nullopt;
}

void attach_outside_file(const fs::path& path, MessageWithFiles& found) {
  std::error_code error;
  const std::string bytes = fs::is_regular_file(path, error) ? read_file(path, kMaxImageBytes).value_or("") : "";
  if (const std::optional<mcp::ImageHeader> header = mcp::read_image_header(bytes)) {
    found.message.images.push_back({fmt::format("image/{}", header->format), mcp::to_base64(bytes)});
  } else {
    found.warnings.push_back(
        fmt::format("{} is not sent: from outside the project, only a picture is. To let the model read a folder, "
                    "start with --allow-read DIR.",
                    path.string()));
  }
}

}  // namespace

MessageWithFiles resolve_mentions(operation::SendMessage message, const fs::path& folder, const fs::path& project) {
  const std::string typed = std::exchange(message.text, {});
  MessageWithFiles found{std::move(message)};
  std::vector<fs::path> seen;
  size_t copied = 0;
  for (size_t at = 0; seen.size() < kMaxMentions && (at = typed.find('@', at)) != std::string::npos;) {
    const bool begins_word = at == 0 || contains(" \t\n([", typed.substr(at - 1, 1));
    if (++at; !begins_word) continue;
    for (const std::string_view spelling : spellings_at(std::string_view(typed).substr(at))) {
      const std::optional<fs::path> path = place_of_mention(spelling, folder, project);
      if (!path) continue;
      const bool is_new = std::ranges::count(seen, *path) == 0;
      if (is_new) seen.push_back(*path);
      if (!project.empty() && is_within(*path, project)) {
        const std::string inside = valid_utf8(path->lexically_relative(project).string());
        found.message.text += typed.substr(copied, at - copied) + (contains(inside, " ") ? '"' + inside + '"' : inside);
        copied = at + spelling.size();
        if (std::error_code ignored; is_new)
          found.message.files.push_back(inside + (fs::is_directory(*path, ignored) ? "/" : ""));
      } else if (is_new) {
        attach_outside_file(*path, found);
      }
      at += spelling.size();
      break;
    }
  }
  found.message.text += typed.substr(copied);
  return found;
}

}  // namespace smith::conversation
