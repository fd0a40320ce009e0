#include "run/mcp_sessions.h"

#include "base/random.h"

namespace smith::run {
namespace {

constexpr Seconds kLongestLookAtPatch{60};

// The two kinds of key differ, so that a handle never names a session of the protocol's.
std::string key_of_handle(const std::string& handle) { return "handle " + handle; }
std::string key_of_protocol_session(const std::string& session) { return "protocol " + session; }

Result<std::unique_lock<std::timed_mutex>> wait_for_turn(McpWorkspace& workspace, const Deadline& deadline) {
  std::unique_lock turn(workspace.turn, std::defer_lock);
  while (!turn.try_lock_for(std::chrono::milliseconds(20))) SMITH_TRY(deadline.check());
  return turn;
}

}  // namespace

Result<> McpWorkspace::prepare(const RepositoryMaker& make, const sandbox::Setup& setup, const Deadline& deadline) {
  if (task || !make) return {};
  // Nothing is kept until all is ready, so that the next call can try again.
  std::unique_ptr<Task> new_task = SMITH_TRY(make());
  if (!new_task) return {};
  auto new_tools = std::make_unique<McpToolbox>();
  surroundings = SMITH_TRY(new_task->prepare(setup, *new_tools, deadline));
  surroundings.tools = new_tools.get();
  task = std::move(new_task);
  tools = std::move(new_tools);
  return {};
}

Result<McpVisit> McpSessions::visit(const std::string& handle, const mcp::Call& call) {
  McpVisit visit = SMITH_TRY(find_or_open(handle, call));
  visit.turn = SMITH_TRY(wait_for_turn(*visit.session->workspace, call.deadline));
  SMITH_TRY(visit.session->workspace->prepare(make_, setup_, call.deadline));
  return visit;
}

Result<McpVisit> McpSessions::visit_workspace(const std::string& handle, const mcp::Call& call) {
  if (!shared_) return visit(handle, call);
  auto turn = SMITH_TRY(wait_for_turn(*shared_, call.deadline));
  return McpVisit{std::make_shared<McpSession>(shared_), std::move(turn)};
}

Result<McpVisit> McpSessions::find_or_open(const std::string& handle, const mcp::Call& call) {
  const std::string& protocol_session = call.session;
  const bool wants_new = is_new(handle, call);
  McpVisit visit{.handle = wants_new ? random_hex(16) : handle};
  visit.key = visit.handle.empty() ? key_of_protocol_session(protocol_session) : key_of_handle(visit.handle);
  visit.session = table_.find(visit.key);
  if (visit.session) return visit;
  if (!wants_new && !handle.empty()) {
    return fail(Cause::input, "no such session: it has expired, or never was. Pass session=\"new\" to start one");
  }

  const auto workspace = shared_ ? shared_ : std::make_shared<McpWorkspace>();
  Result<std::shared_ptr<McpSession>> opened = table_.open(visit.key, workspace);
  if (!opened) {
    release_an_unchanged_workspace(call.deadline);
    opened = table_.open(visit.key, workspace);
  }
  visit.session = SMITH_TRY(std::move(opened));
  if (visit.session->is_announced.exchange(true)) return visit;  // Two first calls came at once.
  const std::scoped_lock lock(mutex_);
  if (wants_new) {
    visit.news = fmt::format("session: {}", visit.handle);
  } else if (!served_.insert(protocol_session).second) {
    visit.news = fmt::format("This session was idle and expired: its earlier variables{} are gone.",
                             make_ && !shared_ ? " and changes to files" : "");
  }
  return visit;
}

/// Most calls that may change files do not. A patch takes too long to make after each, so it waits until room is short.
void McpSessions::release_an_unchanged_workspace(const Deadline& deadline) {
  for (const auto& [key, session] : table_.kept()) {
    McpWorkspace& workspace = *session->workspace;
    const std::unique_lock turn(workspace.turn, std::try_to_lock);
    if (!turn || !workspace.touched) continue;
    const Result<std::optional<std::string>> patch = workspace.task->patch(deadline.within(kLongestLookAtPatch));
    workspace.touched = !patch;
    if (patch && patch->value_or("").empty()) return table_.keep(key, false);
  }
}

void McpSessions::note_changes(const McpVisit& visit) {
  if (!make_ || shared_) return;
  visit.session->workspace->touched = true;
  table_.keep(visit.key);
}

void McpSessions::end_protocol_session(const std::string& session) {
  table_.remove(key_of_protocol_session(session));
  const std::scoped_lock lock(mutex_);
  served_.erase(session);
}

}  // namespace smith::run
