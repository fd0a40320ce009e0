#pragma once

#include "schema/fields.h"
#include "tools/path_map.h"
#include "tools/process.h"
#include "tools/reply.h"

namespace smith::tools {

struct RunCommand {
  std::string command;
  std::string workdir;
  double timeout = 120;

  static constexpr auto fields() {
    return std::tuple{schema::required("command", &RunCommand::command),
                      schema::optional("workdir", &RunCommand::workdir),
                      schema::optional("timeout", &RunCommand::timeout).between(0.001, 86'400)};
  }
};

/// The output, then how the command ended, and the fields `stdout`, `stderr` and `exit_code`. The head and the tail of
/// the output are shown. A command that fails or times out is no error.
Result<Reply> run_command(const PathMap& paths, const RunCommand& request, const Deadline& deadline);

/// Runs a shell command in the repository, and copies its output to `fd` as it comes, with paths translated.
/// Here and in `run_command`, a pipeline fails if any part of it does.
Result<Exit> relay_command(const PathMap& paths, const std::string& command, int fd);

}  // namespace smith::tools
