#include "frontends/mcp/sessions.h"

#include <algorithm>

#include "base/random.h"

namespace smith::frontends {
namespace {

constexpr Seconds kLongestLookAtPatch{60};
constexpr size_t kMostEmptiedHandles = 1024;

// The two kinds of key differ, so that a handle never names a session of the protocol's.
std::string key_of_handle(const std::string& handle) { return "handle " + handle; }
std::string key_of_protocol_session(const std::string& session) { return "protocol " + session; }

Result<std::unique_lock<std::timed_mutex>> wait_for_turn(McpWorkspace& workspace, const Deadline& deadline) {
  std::unique_lock turn(workspace.turn, std::defer_lock);
  while (!turn.try_lock_for(std::chrono::milliseconds(20))) SMITH_TRY(deadline.check());
  return turn;
}

/// If the interpreter cannot be asked, it is taken to hold something.
bool holds_variables_or_files(McpSession& session, const sandbox::Config& config) {
  if (!session.python || !session.python->running()) return false;
  if (config.allowed_directories) return true;  // The code's files cannot be told from the user's.
  sandbox::Frame folders{"/tmp/agent"};
  if (!session.workspace->task) folders.emplace_back(jail::kTestbed);
  // Not the newcomer's deadline, whose cancellation would kill another client's interpreter.
  const Result<sandbox::Frame> held = session.python->call("runner.holdings", "some_names", folders, Deadline{});
  return !held || !held->empty();
}

}  // namespace

Result<> McpWorkspace::prepare(const RepositoryMaker& make, const sandbox::Setup& setup, const Deadline& deadline) {
  if (const auto tree = task ? task->tree_access() : std::nullopt) return tree->workspace->hide_new_secrets(deadline);
  if (task || !make) return {};
  // Nothing is kept until all is ready, so that the next call can try again.
  const std::optional<session::Task> asked = SMITH_TRY(make());
  if (!asked) return {};
  std::shared_ptr<session::PreparedTask> new_prepared = SMITH_TRY(asked->prepare(setup, deadline));
  auto new_tools = std::make_unique<mcp::McpToolbox>();
  task = SMITH_TRY(new_prepared->new_environment(*new_tools, deadline));
  surroundings = task->surroundings();
  surroundings.tools = new_tools.get();
  prepared = std::move(new_prepared);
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
  SMITH_TRY(shared_->prepare(make_, setup_, call.deadline));
  return McpVisit{std::make_shared<McpSession>(shared_), std::move(turn)};
}

Result<McpVisit> McpSessions::find_or_open(const std::string& handle, const mcp::Call& call) {
  const std::string& protocol_session = call.session;
  const bool wants_new = is_new(handle, call);
  McpVisit visit{.handle = wants_new ? random_hex(16) : handle};
  visit.key = visit.handle.empty() ? key_of_protocol_session(protocol_session) : key_of_handle(visit.handle);
  visit.session = table_.find(visit.key);
  if (visit.session) {
    visit.session->may_be_empty = false;
    return visit;
  }
  if (!wants_new && !handle.empty()) {
    std::unique_lock lock(mutex_);
    if (std::ranges::find(emptied_, visit.key) == emptied_.end())
      return fail(Cause::input, "no such session: it has expired, or never was. Pass session=\"new\" to start one");
    lock.unlock();
    // It held nothing when it gave way, so a fresh session is the same to its client.
    visit.session = SMITH_TRY(open(visit.key, call.deadline));
    lock.lock();
    std::erase(emptied_, visit.key);
    return visit;
  }

  visit.session = SMITH_TRY(open(visit.key, call.deadline));
  visit.session->may_be_empty = wants_new;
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

Result<std::shared_ptr<McpSession>> McpSessions::open(const std::string& key, const Deadline& deadline) {
  const auto workspace = shared_ ? shared_ : std::make_shared<McpWorkspace>();
  if (auto opened = table_.open(key, workspace)) return opened;
  for (const auto& [other, session] : table_.idle()) {
    {
      const std::unique_lock turn(session->workspace->turn, std::try_to_lock);
      if (!turn) continue;
      look_for_changes(other, *session->workspace, deadline);
      remove_if_empty(other, *session);
    }
    if (auto opened = table_.open(key, workspace)) return opened;
  }
  return table_.open(key, workspace);
}

/// Most calls that may change files do not. A patch takes too long to make after each, so it waits until room is short.
void McpSessions::look_for_changes(const std::string& key, McpWorkspace& workspace, const Deadline& deadline) {
  if (!workspace.touched) return;
  const Result<std::optional<std::string>> patch = workspace.task->patch(deadline.within(kLongestLookAtPatch));
  workspace.touched = !patch;
  if (patch && patch->value_or("").empty()) table_.keep(key, false);
}

/// In the stateless protocol every call without a handle makes a session, and most of those are never used again.
void McpSessions::remove_if_empty(const std::string& key, McpSession& session) {
  if (!session.may_be_empty.exchange(false) || table_.is_kept(key)) return;
  if (holds_variables_or_files(session, setup_.config)) return;
  const std::scoped_lock lock(mutex_);
  if (!table_.remove_if_idle(key)) return;
  emptied_.push_back(key);
  if (emptied_.size() > kMostEmptiedHandles) emptied_.pop_front();
}

void McpSessions::note_changes(const McpVisit& visit) {
  if (!make_ || shared_) return;
  visit.session->workspace->touched = true;
  table_.keep(visit.key);
}

bool McpSessions::may_have_changes(const std::string& protocol_session) {
  return table_.is_kept(key_of_protocol_session(protocol_session));
}

void McpSessions::end_protocol_session(const std::string& session) {
  table_.remove(key_of_protocol_session(session));
  const std::scoped_lock lock(mutex_);
  served_.erase(session);
}

}  // namespace smith::frontends
