#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/text.h"
#include "frontends/cli/commands/commands.h"
#include "frontends/cli/terminal/age.h"
#include "frontends/cli/terminal/exit_code.h"
#include "frontends/cli/terminal/output.h"
#include "frontends/cli/terminal/terminal.h"
#include "frontends/runs/run_list.h"
#include "journal/journal.h"
#include "report/figures.h"

namespace smith::cli {
namespace {

constexpr int64_t kRunsListed = 20;

struct RunsFlags {
  bool all = false;
  bool json = false;
  std::optional<int64_t> limit;
};

std::string runs_as_json(const std::vector<frontends::ListedRun>& runs) {
  std::string lines;
  for (const frontends::ListedRun& run : runs) {
    const Json line = {{"name", run.name},
                       {"folder", run.folder.string()},
                       {"project", run.project.string()},
                       {"time", journal::timestamp(run.changed_at)},
                       {"conversation", run.is_conversation},
                       {"verdict", run.verdict},
                       {"stop_reason", schema::write(run.stop_reason)},
                       {"goal", run.goal}};
    lines += line.dump(-1, ' ', true, Json::error_handler_t::replace) + "\n";
  }
  return lines;
}

std::string runs_as_table(const std::vector<frontends::ListedRun>& runs) {
  const auto one_line = [](std::string_view text) {
    return replace_all(replace_all(printable(text), "\n", " "), "\t", " ");
  };
  std::vector<std::array<std::string, 4>> rows{{"RUN", "WHEN", "VERDICT", "GOAL"}};
  for (const frontends::ListedRun& run : runs)
    rows.push_back({one_line(run.name), age_of(run.changed_at), one_line(run.verdict), one_line(trim(run.goal))});
  std::array<size_t, 3> widths{};
  for (const auto& row : rows)
    for (size_t at = 0; at < widths.size(); ++at) widths.at(at) = std::max(widths.at(at), columns_of(row.at(at)));

  const size_t columns = terminal_columns(STDOUT_FILENO).value_or(200);
  std::string table;
  for (const auto& row : rows) {
    std::string line;
    for (size_t at = 0; at < widths.size(); ++at)
      line += row.at(at) + std::string(widths.at(at) + 2 - columns_of(row.at(at)), ' ');
    const size_t room = std::max(columns, columns_of(line) + 21) - columns_of(line) - 1;
    table += line + report::gist_of(row.back(), room) + "\n";
  }
  return table;
}

Result<int> show_runs(const RunsFlags& flags) {
  frontends::RunQuery query{.limit = static_cast<size_t>(flags.limit.value_or(kRunsListed))};
  if (!flags.all) query.project = ".";
  const frontends::RunList list = frontends::list_runs(query);
  if (list.runs.empty()) {
    tell_on_stderr(flags.all ? "There are no runs yet."
                             : "This project has no runs. --all lists those of every project.");
    return kExitSolved;
  }
  write_to_stdout(flags.json ? runs_as_json(list.runs) : runs_as_table(list.runs));
  if (list.has_more) tell_on_stderr("There are older runs. --limit N lists more.");
  return kExitSolved;
}

}  // namespace

void add_runs_command(Flags& smith) {
  const auto flags = std::make_shared<RunsFlags>();
  Flags command = smith.command("runs", "List this project's runs and conversations, newest first");
  command.examples({"smith runs", "smith runs --all --limit 50"});
  command.add("--all", flags->all, "List those of every project");
  command.add("--limit", "N", flags->limit, fmt::format("List so many at most (default {})", kRunsListed), {1, 1e9});
  command.add("--json", flags->json, "Print one JSON object for each, a line at a time");
  command.footer("Every command that takes a run takes these names, and `last` for the first in the list.");
  command.action([flags](const Deadline& /*until*/) { return show_runs(*flags); });
}

}  // namespace smith::cli
