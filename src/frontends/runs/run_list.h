#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "protocol/outcome.h"

/// Finds the user's runs: those in the state folder, and those that `remember_run` was told of.
namespace smith::frontends {

struct ListedRun {
  std::string name;  ///< What a command takes: its name in the state folder, or else its folder.
  fs::path folder;
  fs::path project;  ///< Its repository, or else the folder that it was started in. Empty if that is not known.
  std::string goal;  ///< Of a conversation, the first message.
  bool is_conversation = false;
  std::chrono::system_clock::time_point changed_at;  ///< When its journal was last written.
  /// Its result, in a word or three: "solved", "needs review", "out of steps", "running".
  std::string verdict;
  std::optional<StopReason> stop_reason;  ///< Nothing if its last turn has not ended.
};

struct RunQuery {
  /// Only the runs of the project that this folder is in: its git work tree, or else the folder itself.
  std::optional<fs::path> project;
  /// Also those that were started in that project, and work on another.
  bool includes_started_there = false;
  bool only_conversations = false;
  size_t skip = 0;
  size_t limit = 1;
};

struct RunList {
  std::vector<ListedRun> runs;  ///< The one that was last worked on comes first.
  bool has_more = false;
};

/// It reads only the first line of a journal, unless it lists that run. A conversation with no message is left out.
RunList list_runs(const RunQuery& query);

/// Lets `list_runs` find a run whose folder the user chose.
Result<> remember_run(const fs::path& folder);

/// The name under which a run is listed, and the folder of such a name.
std::string name_of_run(const fs::path& folder);
fs::path folder_of_listed_run(const std::string& name);

}  // namespace smith::frontends
