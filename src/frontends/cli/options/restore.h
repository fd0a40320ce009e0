#pragma once

#include "benchmarks/benchmark.h"
#include "frontends/cli/options/spec_flags.h"
#include "session/stored_run.h"

/// Restores a run's settings for `resume` and `replay`. In each function, a flag that was `typed` replaces the `stored`
/// setting. If that was stored without its secret, it is an input error that asks for the flag.
namespace smith::cli {

Result<session::Task> restore_task(const session::StoredRun& run, const RunSpec& typed, const RunSpec& stored,
                                   const benchmarks::Context& context);

/// Gives `typed` with the sandbox and MCP settings filled in. It says on standard error which stored commands will run.
Result<RunSpec> restore_sandbox_and_mcp(const RunSpec& typed, const RunSpec& stored);

/// Whether a flag of `groups` was typed that replaces a setting of the run.
bool changes_run(RunSpec typed, const session::SettingGroups& groups);

/// What it takes to go on with a run.
struct RestoredRun {
  session::Task task;
  RunSpec spec;   ///< Its model options are resolved.
  Json settings;  ///< For the journal.
};
/// If someone else made the run, the user is first asked for what it needs, unless they `trust` it.
Result<RestoredRun> restore_run(const session::StoredRun& run, const RunSpec& typed, bool trust,
                                const benchmarks::Context& context, const Deadline& until);

/// `sandbox::prepare` for a restored `spec`. The run's own config file is not read again: the journal has what it said.
Result<sandbox::Setup> restore_setup(const session::StoredRun& run, const RunSpec& spec, bool config_was_typed,
                                     const Deadline& until);

}  // namespace smith::cli
