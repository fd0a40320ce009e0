#pragma once

#include "benchmarks/benchmark.h"
#include "frontends/cli/options/mcp_flags.h"
#include "frontends/cli/options/model_flags.h"
#include "frontends/cli/options/repo_flags.h"
#include "sandbox/python/setup.h"
#include "session/stored_run.h"

/// A run's model, repository, sandbox and MCP flags: into its journal, and out of it again.
namespace smith::cli {

/// For `SessionOptions::settings`. `model` has its resolved options. Files are named by absolute paths, and never
/// copied. A flag whose value may hold a secret is only named, so that it can be asked for.
Json settings_for_journal(const ModelFlags& model, const sandbox::Options& sandbox, const McpOptions& mcp);

// Each gives `typed`, with the run's own setting wherever a flag was left out. Where that was withheld from the
// journal, it is an input error which asks for the flag.

/// The options are resolved. With another model named, the run's server, fallbacks and window no longer apply.
Result<ModelFlags> recall_model(const session::StoredRun& run, const ModelFlags& typed);
Result<sandbox::Options> recall_sandbox(const session::StoredRun& run, sandbox::Options typed);
/// It says on standard error which of the journal's commands are going to run.
Result<McpOptions> recall_mcp(const session::StoredRun& run, McpOptions typed);

/// The run's task. A set-up or a check that was stored without its secret is asked for in the same way.
Result<session::Task> recall_task(const session::StoredRun& run, const RepoFlags& typed,
                                  const benchmarks::Context& context);

/// `sandbox::prepare`. The run's own config file is not read again: the journal has what it said.
Result<sandbox::Setup> recall_setup(const session::StoredRun& run, sandbox::Options recalled, bool config_was_typed,
                                    const Deadline& until);

}  // namespace smith::cli
