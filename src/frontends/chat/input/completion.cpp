#include "frontends/chat/input/completion.h"

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include "base/child.h"
#include "base/environment.h"
#include "base/text.h"

namespace smith::chat {
namespace {

constexpr size_t kMaxPathSuggestions = 50;

/// The files that git would not ignore, and their folders.
std::vector<std::string> paths_below(const fs::path& folder, const Deadline& deadline) {
  Command list{.argv = {"rg", "--no-config", "--files", "--null", "--hidden", "--glob=!.git"},
               .environment = {"HOME=" + environment("HOME").value_or("")},
               .folder = folder};
  const std::string files = capture(std::move(list), deadline, 64 << 20).value_or(Captured{}).out;
  std::vector<std::string> paths;
  std::set<std::string_view> folders;
  for (const std::string_view file : split(files, '\0')) {
    // A name that cannot be typed cannot be part of a message.
    if (file.empty() || printable(file) != file || file.find_first_of("\n\t\"") != std::string_view::npos) continue;
    paths.emplace_back(file);
    for (size_t slash = file.find('/'); slash != std::string_view::npos; slash = file.find('/', slash + 1))
      folders.insert(file.substr(0, slash + 1));
  }
  paths.insert(paths.end(), folders.begin(), folders.end());
  return paths;
}

/// Lower is better. Both are in lower case.
std::optional<int> rank_of_path(std::string_view path, std::string_view typed) {
  const size_t name = path.substr(0, path.size() - 1).rfind('/') + 1;
  if (path == typed) return path.ends_with('/') ? std::nullopt : std::optional(0);
  if (path.starts_with(typed) && name <= typed.size()) return 1;
  if (path.substr(name).starts_with(typed)) return 2;
  if (contains(path, typed)) return 3;
  size_t at = 0;
  for (const char letter : typed) {
    at = path.find(letter, at);
    if (at++ == std::string_view::npos) return std::nullopt;
  }
  return 4;
}

/// Where the @path at the end of `text` begins, if there is one. A path with a space is written @"like this".
std::optional<size_t> start_of_last_mention(std::string_view text) {
  size_t start = text.rfind("@\"");
  if (start == std::string_view::npos || text.find_first_of("\"\n", start + 2) != std::string_view::npos)
    start = text.find_last_of(" \n\t") + 1;
  const bool starts_word = start == 0 || trim(text.substr(start - 1, 1)).empty();
  return starts_word && text.substr(start).starts_with('@') ? std::optional(start) : std::nullopt;
}

}  // namespace

std::vector<std::string> matching_paths(const std::vector<std::string>& paths, std::string_view typed) {
  const std::string wanted = to_lower(typed.starts_with("./") ? typed.substr(2) : typed);
  std::vector<std::tuple<int, bool, size_t, std::string_view>> ranked;
  for (const std::string& path : paths) {
    if (const std::optional<int> rank = rank_of_path(to_lower(path), wanted))
      ranked.emplace_back(*rank, path.starts_with('.'), *rank == 1 ? 0 : path.size(), path);
  }
  const size_t count = std::min(ranked.size(), kMaxPathSuggestions);
  std::ranges::partial_sort(ranked, ranked.begin() + static_cast<ptrdiff_t>(count));
  std::vector<std::string> best;
  for (size_t at = 0; at < count; ++at) best.emplace_back(std::get<std::string_view>(ranked[at]));
  return best;
}

std::vector<Suggestion> Completer::suggest_paths(std::string_view typed) {
  if (!std::exchange(is_in_path_, true) && !listing_.valid())
    listing_ = std::async(std::launch::async, paths_below, folder_, Deadline::after(Seconds(20)).or_when(closing_));
  if (listing_.valid() && listing_.wait_for(Seconds(0)) == std::future_status::ready) paths_ = listing_.get();
  std::vector<Suggestion> items;
  for (const std::string& path : matching_paths(paths_, typed.substr(typed.starts_with('"') ? 1 : 0))) {
    const std::string_view quote = contains(path, " ") ? "\"" : "";
    items.push_back({fmt::format("@{}{}{}", quote, path, path.ends_with('/') ? "" : std::string(quote) + " "), path});
  }
  return items;
}

Suggestions Completer::suggest(std::string_view before_cursor) {
  if (const std::optional<size_t> start = start_of_last_mention(before_cursor))
    return {*start, suggest_paths(before_cursor.substr(*start + 1))};
  is_in_path_ = false;
  Suggestions found;
  if (!before_cursor.starts_with('/') || contains(before_cursor, " ")) return found;
  for (const Suggestion& command : commands_)
    if (command.text.starts_with(before_cursor)) found.items.push_back(command);
  return found;
}

}  // namespace smith::chat
