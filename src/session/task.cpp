#include "session/task.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace smith::session {
namespace {

class NothingPrepared : public PreparedTask {
 public:
  NothingPrepared(const sandbox::Setup& setup, EnvironmentMaker make) : setup_(setup), make_(std::move(make)) {}

  Result<std::unique_ptr<TaskEnvironment>> new_environment(mcp::McpToolbox& tools, const Deadline& deadline) override {
    return make_(setup_, tools, deadline);
  }

 private:
  const sandbox::Setup& setup_;
  EnvironmentMaker make_;
};

}  // namespace

std::string Briefing::fill(std::string_view prompt) const {
  using Field = std::pair<std::string_view, std::string_view>;
  const std::array fields{Field("{how_to_act}", how_to_act), Field("{limits}", limits), Field("{manual}", manual)};
  if (!users_prompt.empty()) prompt = users_prompt;
  std::string text;
  while (!prompt.empty()) {
    const auto* found =
        std::ranges::find_if(fields, [&](const Field& field) { return prompt.starts_with(field.first); });
    text += found == fields.end() ? prompt.substr(0, 1) : found->second;
    prompt.remove_prefix(found == fields.end() ? 1 : found->first.size());
  }
  return std::string(trim(text));
}

Result<std::shared_ptr<PreparedTask>> prepare_with_grants(const Task& task, const GrantList& granted,
                                                          const sandbox::Setup& setup, const Deadline& deadline) {
  using enum ApprovalRequest::Kind;
  for (const ApprovalRequest::Kind kind : {port, folder, hidden_file}) {
    if (!task.allow) break;
    const std::vector<std::string> subjects = SMITH_TRY(granted(kind));
    for (const std::string& subject : subjects) SMITH_TRY(task.allow(kind, subject));
  }
  return task.prepare(setup, deadline);
}

Task task_without_preparation(TaskInfo info, EnvironmentMaker make) {
  return {std::move(info), [make = std::move(make)](const sandbox::Setup& setup, const Deadline& /*deadline*/) {
            return Result<std::shared_ptr<PreparedTask>>(std::make_shared<NothingPrepared>(setup, make));
          }};
}

}  // namespace smith::session
