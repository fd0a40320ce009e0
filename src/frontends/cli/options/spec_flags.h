#pragma once

#include "frontends/cli/arguments/flags.h"
#include "session/run_spec.h"

namespace smith::cli {

using session::RunSpec;
using session::SettingGroup;

/// Adds a flag for each setting of `groups`.
void add_spec_flags(const Flags& command, RunSpec& spec, const session::SettingGroups& groups);

/// Adds those of every group.
void add_spec_flags(const Flags& command, RunSpec& spec);

/// For a command that runs Python, and has no other setting of a run.
void add_sandbox_flags(const Flags& command, sandbox::Options& options);

/// An input error if the report, written to `output`, would replace a file that the run reads.
Result<> check_output_spares_inputs(const std::string& output, const RunSpec& spec, const std::string& task_file = {});

/// Warns on standard error of each missing wall that weakens the sandbox.
void warn_about(const jail::Walls& walls);

}  // namespace smith::cli
