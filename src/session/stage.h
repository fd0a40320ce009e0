#pragma once

#include <memory>
#include <vector>

#include "session/journalled_tools.h"
#include "session/task.h"

namespace smith::session {

/// Where a task's steps run: its tools and its interpreter. What it is given must outlive it.
class Stage {
 public:
  /// `events` gets the tools' calls.
  Stage(Task& task, EventSink& events) : task_(task), tools_(servers_, events) {}

  /// Prepares the task and connects its servers. The interpreter starts on first use.
  Result<> open(const sandbox::Setup& setup, const std::vector<mcp::OutsideServer>& outside, const Deadline& until) {
    sandbox::Surroundings surroundings = SMITH_TRY(task_.prepare(setup, servers_, until));
    SMITH_TRY(servers_.add(outside, until));
    surroundings.tools = &tools_;
    setup_ = task_.interpreter_setup(setup);
    python_ = std::make_unique<sandbox::Python>(setup_, std::move(surroundings));
    return {};
  }

  Result<Problem> pose(const Deadline& deadline) { return task_.pose(servers_.manual(), deadline); }

  Task& task() { return task_; }
  JournalledTools& tools() { return tools_; }
  sandbox::Python& python() { return *python_; }

 private:
  Task& task_;
  mcp::McpToolbox servers_;
  JournalledTools tools_;
  sandbox::Setup setup_;
  std::unique_ptr<sandbox::Python> python_;
};

}  // namespace smith::session
