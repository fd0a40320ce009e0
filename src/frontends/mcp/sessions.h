#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "mcp/server.h"
#include "mcp/session_table.h"
#include "session/task.h"

namespace smith::frontends {

/// Makes a task on the repository that `smith mcp` serves. Each has a workspace of its own.
using RepositoryMaker = std::function<Result<std::optional<session::Task>>()>;

/// A private copy of the repository, with its tools. Without a repository it is empty.
struct McpWorkspace {
  std::timed_mutex turn;  ///< Held to use it, or an interpreter that works in it.
  std::shared_ptr<session::PreparedTask> prepared;
  std::unique_ptr<session::TaskEnvironment> task;
  std::unique_ptr<mcp::McpToolbox> tools = std::make_unique<mcp::McpToolbox>();
  sandbox::Surroundings surroundings;
  bool touched = false;  ///< Whether its files may have changed since its patch was last looked at.

  /// Call it before each use. The first call makes the copy, unless `make` is empty. Later ones hide new secrets.
  Result<> prepare(const RepositoryMaker& make, const sandbox::Setup& setup, const Deadline& deadline);
};

struct McpSession {
  explicit McpSession(std::shared_ptr<McpWorkspace> its_workspace) : workspace(std::move(its_workspace)) {}

  std::shared_ptr<McpWorkspace> workspace;
  std::unique_ptr<sandbox::Python> python;  ///< Made on first use.
  std::atomic<bool> is_announced = false;
  /// Set during and after the call that made a handle, until a second call comes or something is found in it.
  std::atomic<bool> may_be_empty = false;
};

/// The sole use of a session and of its workspace, for as long as this lives.
struct McpVisit {
  std::shared_ptr<McpSession> session;
  std::unique_lock<std::timed_mutex> turn;
  std::string key;
  std::string handle;  ///< Empty where the protocol's own session stands in for one.
  std::string news;    ///< For the client: that it has a new handle, or has lost what it had.
};

/// What the clients of `smith mcp` have made, kept apart. Any thread may use it.
class McpSessions {
 public:
  /// If `shared` is set, every session works in it, which suits a server with one client. `setup` must outlive this.
  McpSessions(const sandbox::Setup& setup, RepositoryMaker make, std::shared_ptr<McpWorkspace> shared,
              mcp::SessionLimits limits)
      : setup_(setup), make_(std::move(make)), shared_(std::move(shared)), table_(limits) {}

  /// Whether `visit` would start a session with a new handle.
  static bool is_new(const std::string& handle, const mcp::Call& call) {
    return handle == "new" || (handle.empty() && call.session.empty());
  }

  /// Waits for its turn in the session that `handle` names. With no handle that is the protocol's session. Where there
  /// is none, or the handle is "new", it is a new session with a new handle.
  Result<McpVisit> visit(const std::string& handle, const mcp::Call& call);
  /// A visit for a call that needs only the workspace.
  Result<McpVisit> visit_workspace(const std::string& handle, const mcp::Call& call);

  /// Says that the visit may have changed files, so that a change is not given up to make room.
  void note_changes(const McpVisit& visit);
  bool may_have_changes(const std::string& protocol_session);
  void end_protocol_session(const std::string& session);

 private:
  Result<McpVisit> find_or_open(const std::string& handle, const mcp::Call& call);
  Result<std::shared_ptr<McpSession>> open(const std::string& key, const Deadline& deadline);
  void look_for_changes(const std::string& key, McpWorkspace& workspace, const Deadline& deadline);
  void remove_if_empty(const std::string& key, McpSession& session);

  const sandbox::Setup& setup_;
  RepositoryMaker make_;
  std::shared_ptr<McpWorkspace> shared_;
  std::mutex mutex_;
  std::set<std::string> served_;     ///< The protocol's sessions that have had one of ours, which may since have gone.
  std::deque<std::string> emptied_;  ///< The keys of the latest sessions that gave way while they held nothing.
  mcp::SessionTable<McpSession> table_;
};

}  // namespace smith::frontends
