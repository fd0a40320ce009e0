#include <algorithm>
#include <memory>

#include "base/text.h"
#include "benchmarks/registry.h"
#include "eval/folder.h"
#include "frontends/cli/commands/chat_command.h"
#include "frontends/cli/commands/commands.h"
#include "frontends/cli/options/attempt_flags.h"
#include "frontends/cli/options/cache_settings.h"
#include "frontends/cli/options/mcp_servers.h"
#include "frontends/cli/options/restore.h"
#include "frontends/cli/options/run_folder.h"
#include "frontends/cli/terminal/progress.h"
#include "frontends/cli/trust/grants.h"
#include "frontends/cli/views/shown_run.h"
#include "frontends/conversation/commands.h"

namespace smith::cli {
namespace {

struct ResumeFlags {
  std::string run;
  std::string message;
  std::string output;
  bool trust = false;
  std::optional<int64_t> parallel_attempts;
  RunSpec spec;
  OutputFlags shown;
};

/// A message goes to the chosen attempt alone, so it needs the others only if there has been no choice.
session::AttemptOptions attempts_to_resume(const agent::SessionState& run, const ResumeFlags& flags) {
  if (!run.goes_on_in_attempts() || (!flags.message.empty() && run.finished)) return {};
  const int64_t count = run.started.attempt_count;
  return {count, std::min(count, flags.parallel_attempts.value_or(run.attempts_at_once))};
}

/// A run that is over is only shown again. It needs no key, no server, no Python and no secret.
Result<int> show_ended_run(const session::StoredRun& run, const ResumeFlags& flags, session::SessionOptions options,
                           const benchmarks::Context& context, const Deadline& until) {
  const Result<sandbox::Setup> no_setup = fail(Cause::system, "the run has changed meanwhile; try again");
  const auto task = SMITH_TRY(benchmarks::recorded_task(run.state.started, context));
  if (flags.spec.repo.apply && run.state.finished->outcome.solved() && !run.is_own && !flags.trust) {
    const Grants grants =
        grants_to_apply(member(run.state.finished->details, "repository"), flags.spec.repo.repository);
    SMITH_TRY(ask_for_consent(run.folder, grants, until));
  }
  return run_and_show(task, no_setup, {}, std::move(options), flags.spec.repo.apply, flags.shown, until,
                      attempts_to_resume(run.state, flags));
}

Result<int> resume_run(const ResumeFlags& flags, const Deadline& until) {
  const fs::path folder = SMITH_TRY(folder_of_run(flags.run));
  if (eval::is_evaluation(folder))
    return fail(Cause::input, "{} holds an evaluation. To go on with it, give its `smith eval` command again",
                folder.string());
  const session::StoredRun run = SMITH_TRY(session::StoredRun::read(folder));
  if (const int64_t count = run.state.started.attempt_count; flags.spec.budget.attempts.value_or(count) != count)
    return fail(Cause::input, "--attempts: a run keeps the number that it began with, which is {}. Start a new run.",
                count);
  const std::string message = valid_utf8(trim(flags.message));
  if (!flags.message.empty() && message.empty()) return fail(Cause::input, "the message is empty");
  const std::optional<conversation::TypedCommand> typed = conversation::typed_command(flags.message);
  if (run.state.started.is_conversation && (message.empty() || typed)) {
    const ChatFlags chat_flags{.message = message,
                               .run = folder,
                               .spec = flags.spec,
                               .output = flags.output,
                               .shown = flags.shown,
                               .trust = flags.trust};
    return open_conversation(chat_flags, until);
  }
  if (typed) {
    return fail(Cause::input,
                "this run is not a conversation, so it has no command /{}. To send it as a message, put a space first.",
                typed->name);
  }
  const RunSpec stored = SMITH_TRY(session::stored_spec(run.state.started, flags.spec));
  const benchmarks::Context context{image_cache, progress_on_stderr()};
  if (flags.spec.repo.apply && member(run.state.started.task, "repository").is_null())
    return fail(Cause::input, "--apply is for a run on a repository");

  session::SessionOptions options{.limits = flags.spec.budget.over(run.state.started.limits),
                                  .destination = flags.shown.apply_to({folder, flags.output}),
                                  .resume = true};
  if (RunSpec others = flags.spec; message.empty() && run.state.ending().outcome.solved()) {
    if (const std::string& out = flags.spec.sandbox.out_dir; !out.empty() && stored.sandbox.out_dir.empty()) {
      return fail(Cause::input,
                  "the run is solved, and kept no files. To make them again: smith replay {} --out-dir {}",
                  as_shell_word(folder.string()), as_shell_word(out));
    }
    others.repo.repository.clear();
    if (changes_run(others, session::repo_setting_groups()))
      return fail(Cause::input,
                  "the run is solved, so another check or set-up would not be run. Add a message to go on with it, or "
                  "use `smith replay` to try it on the run's steps");
  }
  if (message.empty() && run.state.finished && session::is_over(run.state, options.limits, {}) &&
      (run.state.finished->outcome.solved() || !changes_run(flags.spec, session::all_setting_groups())))
    return show_ended_run(run, flags, std::move(options), context, until);

  const auto [task, spec, settings] = SMITH_TRY(restore_run(run, flags.spec, flags.trust, context, until));
  options.settings = settings;
  options.servers = SMITH_TRY(outside_servers(spec.mcp));
  const Result<sandbox::Setup> setup = restore_setup(run, spec, !flags.spec.sandbox.config_file.empty(), until);
  const session::AttemptOptions attempts = attempts_to_resume(run.state, flags);
  if (attempts.count == 1 && !session::finished_code(run.state).empty() &&
      !journal::has_writer(folder / journal::kFileName))
    progress_on_stderr().notice("Running the finished steps again, to rebuild the run's state.");
  return run_and_show(task, setup, spec.model, std::move(options), flags.spec.repo.apply, flags.shown, until, attempts,
                      message);
}

}  // namespace

void add_resume_command(Flags& smith) {
  const auto flags = std::make_shared<ResumeFlags>();
  Flags command = smith.command("resume", "Go on with a run or a conversation, or follow it up with a message");
  command.examples({"# Go on after Ctrl-C, a crash or a failure of the model", "smith resume last",
                    "# Go on after the budget ran out", "smith resume last --max-steps 100",
                    "# Ask for more, on top of the patch", R"(smith resume last "also handle None")"});
  command.add("run", "RUN", flags->run, "The run's folder or name, or `last`");
  command.require("run");
  command.add("MESSAGE", "", flags->message, "What to do next, on top of the run's changes");
  command.add("--output", "FILE", flags->output, "Write the report here too");
  add_parallel_attempts_flag(command, flags->parallel_attempts);
  add_output_flags(command, flags->shown);
  add_trust_flag(command, flags->trust);
  add_spec_flags(command, flags->spec);
  command.footer(
      "A flag that is left out keeps the run's own setting. A budget is for the whole run, with what it has spent.\n\n"
      "Exit codes are those of `smith run`.");
  command.action([flags](const Deadline& until) { return resume_run(*flags, until); });
}

}  // namespace smith::cli
