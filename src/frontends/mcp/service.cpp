#include "frontends/mcp/service.h"

#include <unistd.h>

#include <thread>

#include "base/text.h"
#include "mcp/http/endpoint.h"
#include "mcp/stdio_server.h"
#include "mcp/structured.h"
#include "sandbox/python/prewarmed_pool.h"
#include "tasks/function/verifier.h"

namespace smith::frontends {
namespace {

/// A legacy client can vanish without cancelling, and a step's own limit does not count its tools' time.
constexpr Seconds kLongestMcpCall{3600};

constexpr std::string_view kMcpSessionHelp =
    "The handle that an earlier result gave as `session: ...`, to go on from there. \"new\" starts afresh.";

constexpr std::string_view kMcpRepositoryHelp =
    "The repository is at /testbed, as a private copy: the user's own files never change. get_patch gives your changes "
    "as a diff, for `git apply`.";

struct McpPythonCall {
  std::string code;
  std::string session;

  static constexpr auto fields() {
    return std::tuple{schema::required("code", &McpPythonCall::code),
                      schema::optional("session", &McpPythonCall::session, kMcpSessionHelp)};
  }
};

/// Reports the seconds that a call has taken, so that a host which times out on silence goes on waiting.
class McpHeartbeat {
 public:
  explicit McpHeartbeat(const mcp::Call& call) {
    if (!call.wants_progress) return;
    call.progress(0, 0, "started");
    thread_ = std::jthread([&call, until = call.deadline.or_when(done_)] {
      for (int seconds = 1; until.sleep(Seconds(1)); ++seconds)
        call.progress(seconds, 0, fmt::format("running for {} s", seconds));
    });
  }
  ~McpHeartbeat() { done_.request(); }

 private:
  Cancellation done_;
  std::jthread thread_;
};

Json mcp_result_of(const ToolReply& reply, const McpVisit& visit) {
  // Some model APIs refuse an empty block of text, and hosts pass ours straight on.
  Json result = mcp::text_result(reply.text.empty() ? "(no output)" : reply.text);
  for (const Image& image : reply.images) {
    result["content"].push_back({{"type", "image"}, {"mimeType", image.mime_type}, {"data", image.data}});
  }
  if (!visit.news.empty()) result["content"].push_back({{"type", "text"}, {"text", visit.news}});
  // Some hosts show a model only the structured form, so it has the text too.
  Json structured = {{"output", reply.text}};
  if (!visit.handle.empty()) structured["session"] = visit.handle;
  if (const Result<Json> fields = parse_json(reply.fields)) structured.update(*fields);
  structured.erase(mcp::kWholeTextKey);
  if (structured.size() > 1) result["structuredContent"] = std::move(structured);
  result["isError"] = reply.is_error;
  return result;
}

ToolReply mcp_reply_of(const Result<Execution>& execution) {
  if (!execution) return {execution.error().message, true};
  std::string text = execution->output;
  if (execution->answer) text += (text.empty() || text.ends_with('\n') ? "" : "\n") + execution->answer->text;
  return {.text = text, .is_error = execution->end != StepEnd::completed, .images = execution->images};
}

std::string mcp_manual(const sandbox::Setup& setup, const McpWorkspace& workspace) {
  std::string manual = fmt::format(
      "The python tool runs CPython in a sandbox with no network. It gives what the code prints, and the value of its "
      "last expression. Variables last between the calls of a session; if a result names a session, pass that to later "
      "calls. A call may take {} s and {} MB; one that is killed leaves the variables as they were.\n\nImports: {}",
      setup.config.max_execution_time_seconds, setup.config.max_memory_mb,
      join(sandbox::allowed_imports(setup, workspace.task != nullptr), ", "));
  if (!workspace.task) return manual;
  return fmt::format(
      "{}\n\n{} These are tools, and also functions in Python, where they return text with fields, or raise:\n\n{}",
      manual, kMcpRepositoryHelp, workspace.tools->manual());
}

}  // namespace

Result<std::unique_ptr<McpService>> McpService::start(const sandbox::Setup& setup, Options options,
                                                      const Deadline& deadline) {
  sandbox::PrewarmedPool trial(setup, {.use = sandbox::Use::checking});
  trial.prewarm();
  const auto first = std::make_shared<McpWorkspace>();
  SMITH_TRY(first->prepare(options.repository, setup, deadline));
  if (!first->task) options.repository = nullptr;
  const std::unique_ptr<sandbox::Python> python = SMITH_TRY(trial.take(deadline));
  const jail::Walls walls = SMITH_TRY(python->start(deadline));
  std::unique_ptr<McpService> service(new McpService(setup, options, first));
  service->walls_ = walls;
  return service;
}

McpService::McpService(const sandbox::Setup& setup, const Options& options, const std::shared_ptr<McpWorkspace>& first)
    : setup_(setup),
      has_repository_(first->task != nullptr),
      many_clients_(options.many_clients),
      limits_(options.limits),
      test_slots_(static_cast<ptrdiff_t>(options.limits.most)),
      sessions_(setup, options.repository, has_repository_ && !many_clients_ ? first : nullptr, options.limits),
      server_("smith", std::string(has_repository_ ? kMcpRepositoryHelp : "")) {
  for (const mcp::McpFunction& function : first->tools->functions()) {
    if (!function.definition.is_null()) add_repository_tool(function);
  }
  add_python_tool();
  has_repository_ ? add_patch() : add_test_tool();
  server_.add_prompt("manual", "How to use the sandbox and its tools.",
                     [manual = mcp_manual(setup, *first)](const mcp::Call& /*call*/) { return manual; });
}

void McpService::add_python_tool() {
  const mcp::Tool tool{
      "python",
      fmt::format("Runs Python in a sandbox with no network. Gives what it prints and its last expression's value. "
                  "Variables last between calls; if a result names a session, pass it to later calls.{}",
                  has_repository_ ? " The other tools are functions here." : ""),
      {.destructive = has_repository_}};
  server_.add(mcp::Kind::tool, mcp::Server::define(tool, schema::describe<McpPythonCall>()),
              [this](const Json& params, const mcp::Call& call) { return run_python(params, call); });
}

void McpService::add_test_tool() {
  const mcp::Tool tool{
      "run_tests",
      "Runs Python source, then each assert of test_list, in a fresh sandbox. Gives JSON with success and output.",
      {.read_only = true}};
  const auto run = [this](const Json& params, const mcp::Call& call) -> Result<Json> {
    const auto asked =
        SMITH_TRY(schema::read<functions::TestArguments>(mcp::arguments_of(params), schema::Unknown::refuse));
    const McpHeartbeat heartbeat(call);
    const Deadline deadline = call.deadline.within(kLongestMcpCall);
    while (!test_slots_.try_acquire()) SMITH_TRY(deadline.sleep(Seconds(0.02)));
    const std::unique_ptr<std::counting_semaphore<>, void (*)(std::counting_semaphore<>*)> slot(
        &test_slots_, [](std::counting_semaphore<>* slots) { slots->release(); });
    const std::string verdict =
        SMITH_TRY(functions::FunctionVerifier({}, setup_).run_tests(asked.code, asked.test_list, deadline));
    Json result = mcp::text_result(verdict);
    result["structuredContent"] = parse_json(verdict).value_or(Json::object());
    return result;
  };
  server_.add(mcp::Kind::tool, mcp::Server::define(tool, schema::describe<functions::TestArguments>()), run);
}

Result<Json> McpService::run_python(const Json& params, const mcp::Call& call) {
  const auto arguments = SMITH_TRY(schema::read<McpPythonCall>(mcp::arguments_of(params), schema::Unknown::refuse));
  const McpHeartbeat heartbeat(call);
  const McpVisit visit = SMITH_TRY(sessions_.visit(arguments.session, call));
  sessions_.note_changes(visit);
  std::unique_ptr<sandbox::Python>& python = visit.session->python;
  if (!python) python = std::make_unique<sandbox::Python>(setup_, visit.session->workspace->surroundings);
  return mcp_result_of(mcp_reply_of(python->run(arguments.code, call.deadline.within(kLongestMcpCall))), visit);
}

void McpService::add_repository_tool(const mcp::McpFunction& function) {
  Json definition = function.definition;
  if (many_clients_)
    definition["inputSchema"]["properties"]["session"] = {{"type", "string"}, {"description", kMcpSessionHelp}};
  const bool only_reads = member(member(definition, "annotations"), "readOnlyHint") == true;
  const auto pass_on = [this, only_reads, name = function.python_name](const Json& params,
                                                                       const mcp::Call& call) -> Result<Json> {
    Json arguments = mcp::arguments_of(params);
    const Json& session = member(arguments, "session");
    if (!session.is_null() && !session.is_string()) return fail(Cause::input, "session: expected a string");
    if (name == "get_patch" && many_clients_ && McpSessions::is_new(string_member(arguments, "session"), call)) {
      return fail(Cause::input, "a new session has no changes: pass the session in which they were made");
    }
    const McpHeartbeat heartbeat(call);
    const McpVisit visit = SMITH_TRY(sessions_.visit_workspace(string_member(arguments, "session"), call));
    if (!only_reads) {
      sessions_.note_changes(visit);
      visit.session->may_be_empty = false;  // A patch does not show all that a command leaves.
    }
    arguments.erase("session");
    mcp::McpToolbox& tools = *visit.session->workspace->tools;
    return mcp_result_of(tools.call(name, to_text(arguments), call.deadline.within(kLongestMcpCall)), visit);
  };
  server_.add(mcp::Kind::tool, std::move(definition), pass_on);
}

void McpService::add_patch() {
  const auto read = [this](const std::string& handle, const mcp::Call& call) -> Result<std::string> {
    if (many_clients_ && McpSessions::is_new(handle, call)) {
      return fail(Cause::input, "a new session has no changes: read smith://patch/HANDLE");
    }
    const McpVisit visit = SMITH_TRY(sessions_.visit_workspace(handle, call));
    // An empty patch would say that nothing was changed.
    if (visit.handle.empty() && !visit.news.empty()) return fail(Cause::input, "{}", visit.news);
    const auto patch = SMITH_TRY(visit.session->workspace->task->patch(call.deadline.within(kLongestMcpCall)));
    return patch.value_or("");
  };
  server_.add_resource({"smith://patch", "patch", "Every change so far, as a unified diff.", "text/x-diff"}, read);
  if (many_clients_) {
    server_.add_resource({"smith://patch/{session}", "patch of a session", "The same, by a handle.", "text/x-diff"},
                         read);
  }
}

Result<> McpService::serve_stdio(const Deadline& until) {
  // The calls of one session keep their order. With a repository, all share its workspace.
  const auto queue_of = [this](const mcp::Message& request) -> std::string {
    if (has_repository_) return {};
    const std::string handle = string_member(mcp::arguments_of(request.params), "session");
    const bool is_new = handle == "new" || (handle.empty() && mcp::is_modern(request));
    return is_new ? "request " + to_text(request.id) : "session " + handle;
  };
  return mcp::serve(server_, STDIN_FILENO, STDOUT_FILENO, until, queue_of);
}

Result<> McpService::serve_http(const http::Listener& listener, const std::string& token, const Deadline& until) {
  mcp::EndpointOptions options{.token = token};
  options.sessions.idle = limits_.idle;
  options.sessions.evict_after = limits_.evict_after;
  options.holds_work = [this](const std::string& session) { return sessions_.may_have_changes(session); };
  options.on_session_end = [this](const std::string& session) { sessions_.end_protocol_session(session); };
  return mcp::serve_http(server_, listener, options, until);
}

}  // namespace smith::frontends
