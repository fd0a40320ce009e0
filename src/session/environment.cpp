#include "session/environment.h"

#include "base/text.h"
#include "embedded/prompts/how_to_act.txt.h"
#include "embedded/prompts/how_to_act_in_conversation.txt.h"
#include "embedded/prompts/how_to_call.txt.h"
#include "session/sandbox_notes.h"
#include "session/stored_run.h"

namespace smith::session {

Result<std::unique_ptr<Environment>> Environment::open(std::shared_ptr<PreparedTask> prepared,
                                                       const sandbox::Setup& setup,
                                                       const std::vector<mcp::OutsideServer>& outside,
                                                       EventSink& events, const Deadline& deadline) {
  std::unique_ptr<Environment> made(new Environment(std::move(prepared), setup, events));
  made->task_ = SMITH_TRY(made->prepared_->new_environment(made->servers_, deadline));
  made->task_->ask_through(made->task_approver_);
  SMITH_TRY(made->servers_.add(outside, deadline));
  sandbox::Surroundings surroundings = made->task_->surroundings();
  surroundings.tools = &made->tools_;
  made->python_ = std::make_unique<sandbox::Python>(made->setup_, std::move(surroundings));
  return made;
}

void Environment::enable_checkpoints(const Deadline& deadline) {
  sandbox::Surroundings surroundings = task_->surroundings();
  surroundings.tools = &tools_;
  surroundings.kept_checkpoints = kKeptTurns + 1;  // One more is for the step that is running.
  python_ = std::make_unique<sandbox::Python>(setup_, surroundings);
  checkpoints_.emplace(*task_, *python_, setup_, surroundings).keep_fresh_workspace(deadline);
}

void Environment::use_run_folder(const fs::path& folder, bool follows_edits) {
  run_folder_ = folder;
  if (std::optional<TreeAccess> access = task_->tree_access()) user_tree_.emplace(std::move(*access), folder);
  follows_edits_ = follows_edits && user_tree_;
}

Result<> Environment::restore_saved(const std::string& file, const Deadline& deadline) {
  const std::string patch = SMITH_TRY(read_saved_patch(run_folder_, file));
  if (follows_edits_) SMITH_TRY(user_tree_->rewind_to(file, deadline));
  return task_->restore(patch, deadline);
}

Result<> Environment::check_tools_of(const agent::SessionState& run) const {
  // An editor's session must load though one of its servers is down. The steps that used it then draw a warning.
  if (servers_.lacks_optional_server()) return {};
  Result<> offered = tools_.check_offered(run);
  if (!offered && !warnings().empty()) offered.error().message += "\n" + join(warnings(), "\n");
  return offered;
}

Result<Problem> Environment::pose(Actions actions, bool is_conversation, const Deadline& deadline,
                                  const std::string& users_prompt) {
  if (!is_conversation) SMITH_TRY(prepared_->run_first_check(deadline));
  const int64_t output_bytes =
      setup_.config.max_output_bytes.value_or(static_cast<int64_t>(task_->surroundings().output_bytes));
  const std::string limits =
      fmt::format("A step may run {:g} s, tool calls aside, and shows {} bytes of output at most.",
                  setup_.config.max_execution_time_seconds, with_commas(output_bytes));
  const std::string_view in_text = is_conversation ? embedded::how_to_act_in_conversation : embedded::how_to_act;
  const std::string_view how_to_act = actions == Actions::native ? embedded::how_to_call : in_text;
  Problem problem = SMITH_TRY(
      task_->pose({std::string(trim(how_to_act)), limits, servers_.manual(), is_conversation, users_prompt}, deadline));
  problem.statement += notes_for_model(setup_);
  return problem;
}

}  // namespace smith::session
