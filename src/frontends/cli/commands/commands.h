#pragma once

#include "frontends/cli/arguments/flags.h"

/// Each function declares one command, with its flags and its action.
namespace smith::cli {

void add_chat_command(Flags& smith);
void add_run_command(Flags& smith);
void add_resume_command(Flags& smith);
void add_runs_command(Flags& smith);
void add_replay_command(Flags& smith);
void add_apply_command(Flags& smith);
void add_sandbox_command(Flags& smith);
void add_acp_command(Flags& smith);
void add_mcp_command(Flags& smith);
void add_eval_command(Flags& smith);
void add_grade_command(Flags& smith);
void add_report_command(Flags& smith);
void add_cache_command(Flags& smith);
void add_doctor_command(Flags& smith);
void add_completion_command(Flags& smith);

}  // namespace smith::cli
