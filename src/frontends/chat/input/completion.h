#pragma once

#include <future>
#include <string>
#include <string_view>
#include <vector>

#include "base/deadline.h"
#include "base/files.h"

namespace smith::chat {

struct Suggestion {
  std::string text;  ///< What replaces the word. It ends in a space unless the word may go on.
  std::string label;
  std::string summary;
};

struct Suggestions {
  size_t start = 0;  ///< Where the word begins.
  std::vector<Suggestion> items;
};

/// The best few of `paths` for what has been typed after an @. A folder's path ends in a slash.
std::vector<std::string> matching_paths(const std::vector<std::string>& paths, std::string_view typed);

/// Completes a /command at the start of the input, and an @path anywhere.
class Completer {
 public:
  Completer(std::vector<Suggestion> commands, fs::path folder)
      : commands_(std::move(commands)), folder_(std::move(folder)) {}
  Completer(const Completer&) = delete;
  ~Completer() { closing_.request(); }

  /// For the word that ends `before_cursor`. It never waits: the project's files are listed on another thread, anew
  /// for each @path, and there are no suggestions of them until the first list is there.
  Suggestions suggest(std::string_view before_cursor);
  /// Whether `suggest` may have more to offer in a moment.
  [[nodiscard]] bool is_listing() const { return is_in_path_ && listing_.valid(); }

 private:
  std::vector<Suggestion> suggest_paths(std::string_view typed);

  std::vector<Suggestion> commands_;
  fs::path folder_;
  std::vector<std::string> paths_;
  bool is_in_path_ = false;
  Cancellation closing_;
  std::future<std::vector<std::string>> listing_;
};

}  // namespace smith::chat
