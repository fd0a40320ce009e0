#include "frontends/acp/server.h"

#include <charconv>
#include <map>
#include <memory>
#include <mutex>

#include "base/text.h"
#include "frontends/acp/content.h"
#include "frontends/acp/editor_session.h"
#include "frontends/runs/run_list.h"
#include "journal/journal.h"
#include "rpc/peer.h"

namespace smith::acp {
namespace {

constexpr int kAcpVersion = 1;
constexpr size_t kSessionsInPage = 50;
/// Each holds jails and descriptors.
constexpr size_t kMaxOpenSessions = 64;

Result<Json> initialize_result(const Json& params) {
  if (!member(params, "protocolVersion").is_number_integer())
    return fail(Cause::input, "protocolVersion: expected an integer");
  const Json capabilities = {{"loadSession", true},
                             {"promptCapabilities", {{"image", true}, {"audio", false}, {"embeddedContext", true}}},
                             {"mcpCapabilities", {{"http", true}, {"sse", false}}},
                             {"sessionCapabilities", {{"list", Json::object()}, {"close", Json::object()}}}};
  return Json{{"protocolVersion", kAcpVersion},
              {"agentCapabilities", capabilities},
              {"authMethods", Json::array()},
              {"agentInfo", {{"name", "smith"}, {"title", "Agent Smith"}, {"version", SMITH_VERSION}}}};
}

Result<fs::path> checked_cwd(const std::string& cwd) {
  std::error_code error;
  if (!cwd.starts_with('/') || contains(cwd, {"\0", 1})) return fail(Cause::input, "cwd: expected an absolute path");
  if (!fs::is_directory(cwd, error)) return fail(Cause::input, "cwd: {} is not a folder", first_bytes(cwd, 1000));
  return fs::canonical(cwd, error);
}

Result<Json> list_sessions(const Json& params) {
  const auto [cwd, cursor] = SMITH_TRY(schema::read<ListParams>(params));
  frontends::RunQuery query{
      .project = cwd, .includes_started_there = true, .only_conversations = true, .limit = kSessionsInPage};
  if (cwd && !cwd->starts_with('/')) return fail(Cause::input, "cwd: expected an absolute path");
  if (cursor) {
    std::from_chars(cursor->data(), cursor->data() + cursor->size(), query.skip);
    if (std::to_string(query.skip) != *cursor) return fail(Cause::input, "cursor: this is not one of ours");
  }
  const frontends::RunList list = frontends::list_runs(query);
  Json result = {{"sessions", Json::array()}};
  for (const frontends::ListedRun& run : list.runs) {
    result["sessions"].push_back({{"sessionId", run.name},
                                  {"cwd", cwd.value_or(run.project)},
                                  {"title", title_of_session(run.goal)},
                                  {"updatedAt", journal::timestamp(run.changed_at)},
                                  {"_meta", {{"smith", {{"verdict", run.verdict}}}}}});
  }
  if (list.has_more) result["nextCursor"] = std::to_string(query.skip + list.runs.size());
  return result;
}

tl::unexpected<Error> no_such_session(std::string_view id, std::string_view state) {
  return fail(Error{Cause::input, fmt::format("no session {} {}", to_text(first_bytes(id, 300)), state), kNotFound});
}

/// The requests of one session run in order, and those of different sessions at once.
std::optional<std::string> queue_of_request(const rpc::Message& request) {
  if (!request.method.starts_with("session/")) return std::nullopt;
  const std::string session = string_member(request.params, "sessionId");
  return session.empty() ? "request " + to_text(request.id) : "session " + session;
}

class AgentServer {
 public:
  AgentServer(int input, int output, const ServerOptions& options, const Deadline& until)
      : options_(options), until_(until.or_when(stopping_)), peer_({.input = input, .output = output}, protocol()) {}

  Result<> run() {
    Result<> served = peer_.serve(until_);
    stopping_.request();
    std::unique_lock lock(mutex_);
    const auto closing = std::exchange(sessions_, {});
    lock.unlock();
    return served;
  }

 private:
  struct OpenPrompt {
    std::string session;
    Cancellation cancellation;
  };

  rpc::Peer::Protocol protocol() {
    return {.on_request = [this](rpc::Peer& /*peer*/, const rpc::Message& request,
                                 const Deadline& deadline) { return respond(request, deadline); },
            .on_notification = [this](const rpc::Message& notification) { cancel_prompts(notification); },
            .queue_of = queue_of_request,
            .on_queued = [this](const rpc::Message& request) { admit(request); },
            .on_responded = [this](const rpc::Message& request, const Json& response) { greet(request, response); }};
  }

  /// This runs on the reading thread, so a cancellation finds each prompt that came before it, even one that waits.
  void admit(const rpc::Message& request) {
    cancel_prompts(request);
    if (const std::scoped_lock lock(mutex_); request.method == "session/prompt")
      prompts_.try_emplace(to_text(request.id), OpenPrompt{string_member(request.params, "sessionId")});
  }

  void cancel_prompts(const rpc::Message& message) {
    const bool names_session = message.method == "session/cancel" || message.method == "session/close";
    const std::scoped_lock lock(mutex_);
    for (const auto& [id, prompt] : prompts_) {
      if ((names_session && prompt.session == string_member(message.params, "sessionId")) ||
          (message.method == "$/cancel_request" && id == to_text(member(message.params, "requestId"))))
        prompt.cancellation.request();
    }
  }

  Json respond(const rpc::Message& request, const Deadline& deadline) {
    Result<Json> result = handle(request, deadline);
    if (request.method == "session/prompt") {
      const std::scoped_lock lock(mutex_);
      prompts_.erase(to_text(request.id));
    }
    if (result) return rpc::result_response(request.id, std::move(*result));
    const Error& error = result.error();
    const int code = error.code < 0                ? error.code
                     : error.cause == Cause::input ? rpc::kInvalidParams
                                                   : rpc::kInternalError;
    return rpc::error_response(request.id, code, printable(error.message));
  }

  Result<Json> handle(const rpc::Message& request, const Deadline& deadline) {
    const std::string& method = request.method;
    const Json params = request.params.is_null() ? Json::object() : request.params;
    if (method == "initialize") return initialize_result(params);
    if (method == "session/list") return list_sessions(params);
    if (method == "session/new") return open(params, {}, deadline);
    if (method == "session/load") return load(params, deadline);
    if (method == "session/prompt") return prompt(request, deadline);
    if (method == "session/close") {
      SMITH_TRY(find(params));
      close(string_member(params, "sessionId"));
      return Json::object();
    }
    if (method == "session/set_mode") {
      const std::shared_ptr<EditorSession> session = SMITH_TRY(find(params));
      SMITH_TRY(session->set_option({"mode", string_member(params, "modeId")}, deadline));
      return Json::object();
    }
    if (method == "session/set_config_option") {
      const std::shared_ptr<EditorSession> session = SMITH_TRY(find(params));
      const OptionParams option = SMITH_TRY(schema::read<OptionParams>(params));
      SMITH_TRY(session->set_option(option, deadline));
      return Json{{"configOptions", session->options().config_options()}};
    }
    return fail(
        Error{Cause::input, fmt::format("there is no method {}", first_bytes(method, 200)), rpc::kUnknownMethod});
  }

  /// An editor passes on all of its user's servers, so one that is described wrongly or is down is only left out.
  [[nodiscard]] mcp::OutsideServer optional_server(const ClientServer& server, const fs::path& folder) const {
    Result<mcp::OutsideServer> made = options_.make_server(server, folder);
    if (!made) {
      const auto refuse = [error = made.error()](const Deadline& /*deadline*/) { return fail(error); };
      made = mcp::OutsideServer{server.name, refuse};
    }
    made->is_optional = true;
    return std::move(*made);
  }

  Result<Json> open(const Json& params, const fs::path& run, const Deadline& deadline) {
    const OpenParams wanted = SMITH_TRY(schema::read<OpenParams>(params));
    conversation::Request request{.run = run};
    request.folder = SMITH_TRY(checked_cwd(wanted.cwd));
    for (const ClientServer& server : wanted.servers)
      request.servers.push_back(optional_server(server, request.folder));
    if (const std::scoped_lock lock(mutex_); sessions_.size() >= kMaxOpenSessions)
      return fail(Cause::input, "{} sessions are open, which is the limit. Close one.", kMaxOpenSessions);
    conversation::Options options = SMITH_TRY(options_.make_options(request));
    SessionSettings settings{options.model, options_.find_models(deadline).value_or(std::vector<llm::ModelChoice>())};
    const auto session = std::make_shared<EditorSession>(peer_, run.empty() ? "" : string_member(params, "sessionId"),
                                                         std::move(settings), options_.log);
    SMITH_TRY(session->open(std::move(options), until_, deadline));

    Json result = {{"modes", session->options().modes()}, {"configOptions", session->options().config_options()}};
    if (run.empty()) result["sessionId"] = session->id();
    const std::scoped_lock lock(mutex_);
    SMITH_TRY(until_.check());
    sessions_.emplace(session->id(), session);
    return result;
  }

  Result<Json> load(const Json& params, const Deadline& deadline) {
    const std::string id = string_member(params, "sessionId");
    if (id.empty()) return fail(Cause::input, "sessionId: expected a string");
    SMITH_TRY(checked_cwd(string_member(params, "cwd")));
    close(id);
    const fs::path folder = frontends::folder_of_listed_run(id);
    if (std::error_code ignored; !fs::exists(folder / journal::kFileName, ignored))
      return no_such_session(id, "is saved");
    return open(params, folder, deadline);
  }

  Result<Json> prompt(const rpc::Message& request, Deadline deadline) {
    const std::shared_ptr<EditorSession> session = SMITH_TRY(find(request.params));
    conversation::Input input = SMITH_TRY(input_of_prompt(member(request.params, "prompt")));
    std::unique_lock lock(mutex_);
    deadline = deadline.or_when(prompts_.at(to_text(request.id)).cancellation);
    lock.unlock();
    return session->prompt(std::move(input), deadline);
  }

  /// A client takes a session's updates only once it has had the response that opens the session.
  void greet(const rpc::Message& request, const Json& response) {
    if ((request.method != "session/new" && request.method != "session/load") || !response.contains("result")) return;
    if (const auto session = find(request.method == "session/new" ? response["result"] : request.params))
      (*session)->greet();
  }

  Result<std::shared_ptr<EditorSession>> find(const Json& params) {
    if (!member(params, "sessionId").is_string()) return fail(Cause::input, "sessionId: expected a string");
    const std::string id = string_member(params, "sessionId");
    const std::scoped_lock lock(mutex_);
    if (!sessions_.contains(id)) return no_such_session(id, "is open");
    return sessions_.at(id);
  }

  /// It waits for the conversation's end, without the lock.
  void close(const std::string& id) {
    std::unique_lock lock(mutex_);
    const auto closing = sessions_.extract(id);
    lock.unlock();
  }

  const ServerOptions& options_;
  Cancellation stopping_;
  Deadline until_;
  std::mutex mutex_;  ///< For the next two.
  std::map<std::string, std::shared_ptr<EditorSession>> sessions_;
  std::map<std::string, OpenPrompt> prompts_;  ///< By the request's id.
  rpc::Peer peer_;                             // Last, because its handlers use the other members.
};

}  // namespace

Result<> serve(int input, int output, const ServerOptions& options, const Deadline& until) {
  return AgentServer(input, output, options, until).run();
}

}  // namespace smith::acp
