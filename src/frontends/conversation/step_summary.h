#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "protocol/event.h"

/// What a step did, in the terms in which front ends show it. No text here is safe for a terminal yet.
namespace smith::conversation {

/// What happened to one file.
struct FileEdit {
  std::string path;
  std::string kind;   ///< Such as "new", "deleted" or "binary". Empty for an ordinary edit.
  std::string hunks;  ///< Of a unified diff, from its first "@@".
};

/// What changed from the patch `before` to the patch `after`, where both apply to the same tree. With an empty
/// `before`, that is all of `after`.
std::vector<FileEdit> edits_between(std::string_view before, std::string_view after);

/// The same for two values of `SessionState::patch_file`, in a run's folder. Empty if one cannot be read.
std::vector<FileEdit> edits_between(const fs::path& folder, const std::string& before, const std::string& after);

/// Such as "Reading calc.py" or "Running pytest -q".
std::string title_of_call(const event::ToolCalled& call);

/// The error, and on a second line when the request is made again.
std::string words_for_retry(const event::RequestFailed& failed);

/// Whether code only passes a string literal to `final_answer` or `give_up`, so that the turn's end shows all of it.
bool only_gives_answer(std::string_view code);

}  // namespace smith::conversation
