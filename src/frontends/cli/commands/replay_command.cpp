#include <algorithm>
#include <memory>
#include <span>

#include "base/text.h"
#include "frontends/cli/commands/commands.h"
#include "frontends/cli/options/cache_settings.h"
#include "frontends/cli/options/mcp_servers.h"
#include "frontends/cli/options/restore.h"
#include "frontends/cli/options/run_folder.h"
#include "frontends/cli/terminal/exit_code.h"
#include "frontends/cli/terminal/output.h"
#include "frontends/cli/terminal/progress.h"
#include "frontends/cli/terminal/terminal.h"
#include "frontends/cli/trust/grants.h"
#include "session/mask_volatile.h"
#include "session/replay.h"

namespace smith::cli {
namespace {

struct ReplayFlags {
  std::string run;
  bool trust = false;
  RunSpec spec;
};

void print_replay_line(const std::string& line) { write_to_stdout(printable(line) + "\n"); }

/// Prints one side of a difference. Its first line starts at `column`.
void print_side(char sign, std::span<const std::string_view> lines, size_t column) {
  constexpr size_t kLines = 10;
  constexpr size_t kBytes = 200;
  for (const std::string_view line : lines.first(std::min(lines.size(), kLines))) {
    const std::string_view rest = last_bytes(line, line.size() - std::min(line.size(), column));
    print_replay_line(fmt::format("    {} {}{}{}", sign, column > 0 ? "..." : "", first_bytes(rest, kBytes),
                                  rest.size() > kBytes ? "..." : ""));
    column = 0;
  }
  if (lines.size() > kLines) print_replay_line(fmt::format("    {} ... {} more lines", sign, lines.size() - kLines));
}

/// Leaves out the lines that both sides begin with and end with.
void print_difference(const session::Difference& difference) {
  const auto lines_of = [](std::string_view text) {
    return text.empty() ? std::vector<std::string_view>() : split(text, '\n');
  };
  std::vector<std::string_view> before = lines_of(difference.recorded);
  std::vector<std::string_view> now = lines_of(difference.replayed);
  const auto same = [&](std::string_view left, std::string_view right) {
    return difference.part == "patch" ? left == right : session::alike(left, right);
  };
  const auto head = static_cast<size_t>(std::ranges::mismatch(before, now, same).in1 - before.begin());
  while (std::min(before.size(), now.size()) > head && same(before.back(), now.back())) {
    before.pop_back();
    now.pop_back();
  }
  // A long line is shown from near where it differs.
  constexpr size_t kLead = 60;
  size_t column = 0;
  if (std::min(before.size(), now.size()) > head)
    column = static_cast<size_t>(std::ranges::mismatch(before[head], now[head]).in1 - before[head].begin());
  column = column > 2 * kLead ? column - kLead : 0;
  print_replay_line(fmt::format("  {}{}:", difference.part, head > 0 ? fmt::format(", from line {}", head + 1) : ""));
  print_side('-', std::span(before).subspan(head), column);
  print_side('+', std::span(now).subspan(head), column);
}

Result<int> replay_run(const ReplayFlags& flags, const Deadline& until) {
  const fs::path folder = SMITH_TRY(folder_of_run(flags.run));
  const session::StoredRun run = SMITH_TRY(session::StoredRun::read(folder));
  if (session::finished_code(run.state).empty())
    return fail(Cause::input, "the run in {} has no finished step with code", folder.string());
  RunSpec stored = SMITH_TRY(session::stored_spec(run.state.started, flags.spec));
  stored.sandbox.out_dir.clear();  // A replay saves files only if it is asked to.
  if (!run.is_own && !flags.trust) {
    const Grants grants = SMITH_TRY(grants_to_replay(run, flags.spec, stored));
    SMITH_TRY(ask_for_consent(folder, grants, until));
  }
  const RunSpec spec = SMITH_TRY(restore_sandbox_and_mcp(flags.spec, stored));
  const std::vector<mcp::OutsideServer> servers = SMITH_TRY(outside_servers(spec.mcp));
  const sandbox::Setup setup = SMITH_TRY(restore_setup(run, spec, !flags.spec.sandbox.config_file.empty(), until));
  const auto task = SMITH_TRY(restore_task(run, flags.spec, stored, {image_cache, progress_on_stderr()}));

  size_t replayed = 0;
  size_t differing = 0;
  const session::ReplayWatcher watcher{
      [](const std::string& warning) { tell_on_stderr("warning: " + warning); },
      [&](int64_t step, const std::vector<session::Difference>& differences) {
        print_replay_line(
            fmt::format("Step {}: {}", step, differences.empty() ? "same" : "differs (- recorded, + now)"));
        for (const session::Difference& difference : differences) print_difference(difference);
        ++replayed;
        if (!differences.empty()) ++differing;
      }};
  SMITH_TRY(session::replay(run, task, setup, servers, watcher, until));
  print_replay_line(fmt::format("Steps that differ: {} of {}.", differing, replayed));
  return differing == 0 ? kExitSolved : kExitNotSolved;
}

}  // namespace

void add_replay_command(Flags& smith) {
  const auto flags = std::make_shared<ReplayFlags>();
  Flags command = smith.command("replay", "Run a run's steps again with no model, and show what differs");
  command.examples(
      {"smith replay last", "# See what another Python would have changed", "smith replay last --python .venv"});
  command.add("run", "RUN", flags->run, "The run's folder or name, or `last`. It is only read");
  command.require("run");
  add_trust_flag(command, flags->trust);
  add_spec_flags(command, flags->spec,
                 {SettingGroup::workspace, SettingGroup::sandbox, SettingGroup::files, SettingGroup::mcp});
  command.footer(
      "The tools are real, those of outside MCP servers too. A flag that is left out keeps the run's own setting.\n\n"
      "Exit codes: 0 every step is the same, 1 some differ, 2 bad input, 3 the sandbox or machine failed.");
  command.action([flags](const Deadline& until) { return replay_run(*flags, until); });
}

}  // namespace smith::cli
