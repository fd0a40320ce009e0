#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/deadline.h"
#include "mcp/protocol.h"
#include "schema/codec.h"

namespace smith::mcp {

/// What a handler knows of the request that it serves.
struct Call {
  Deadline deadline;    ///< Expires when the client cancels the request or goes away.
  std::string session;  ///< Names the client's session. Empty where the protocol has none.
  /// Reports progress, if the client asked for that. `done` must increase. A `total` of 0 means unknown.
  std::function<void(double done, double total, std::string_view message)> progress;
  bool wants_progress = false;
};

/// What a host is told about a tool's effects, so that it knows when to ask its user.
struct Annotations {
  bool read_only = false;
  bool destructive = false;
  bool idempotent = false;
  bool open_world = false;
};

struct Tool {
  std::string name;
  std::string description;  ///< Keep it short: it is part of every request to a model.
  Annotations annotations;
};

struct Resource {
  std::string uri;  ///< With one `{variable}` in it, it is a template.
  std::string name;
  std::string description;
  std::string mime_type = "text/plain";
};

struct NoArguments {
  static constexpr auto fields() { return std::tuple{}; }
};

/// Holds tools, resources and prompts, and answers requests about them in both eras. It does no I/O: see
/// "mcp/stdio_server.h". Once everything is added, any number of threads may call `answer`.
///
///     server.add_tool<Page>({"read", "Reads a file.", {.read_only = true}},
///                           [](const Page& page, const Call& call) -> Result<std::string> { ... });
class Server {
 public:
  /// Gets a request's `params`, and gives its whole `result`.
  using Handler = std::function<Result<Json>(const Json& params, const Call& call)>;
  template <class Arguments>
  using TextHandler = std::function<Result<std::string>(const Arguments& arguments, const Call& call)>;

  explicit Server(std::string name, std::string instructions = {})
      : name_(std::move(name)), instructions_(std::move(instructions)) {}

  /// The field list of `Arguments` is the tool's schema, and its order the positional order. The handler's error, like
  /// a bad or unknown argument, becomes a result with `isError`.
  template <schema::Record Arguments>
  void add_tool(const Tool& tool, TextHandler<Arguments> handler) {
    add(Kind::tool, define(tool, schema::describe<Arguments>()),
        [handler = std::move(handler)](const Json& params, const Call& call) -> Result<Json> {
          const Arguments arguments = SMITH_TRY(schema::read<Arguments>(arguments_of(params), schema::Unknown::refuse));
          const std::string text = SMITH_TRY(handler(arguments, call));
          return text_result(text);
        });
  }

  /// The handler gets the value of the template's variable, if there is one. Bytes that are not UTF-8 go as a blob.
  void add_resource(const Resource& resource, TextHandler<std::string> handler);
  /// A prompt of one message, with no arguments.
  void add_prompt(const std::string& name, const std::string& description,
                  std::function<Result<std::string>(const Call& call)> handler);
  /// Adds a tool, resource or prompt from raw JSON. `definition` is its entry in the list that clients get.
  void add(Kind kind, Json definition, Handler handler);

  /// The response to a request. `notify` sends a notification to the client that made it.
  [[nodiscard]] Json answer(const Message& request, Call call, const std::function<void(const Message&)>& notify) const;

  static Json define(const Tool& tool, Json input_schema);

 private:
  struct Entry {
    Kind kind;
    Json definition;
    Handler handler;
  };

  [[nodiscard]] Result<Json> result_of(const Message& request, const Call& call) const;
  [[nodiscard]] Result<Json> use(Kind kind, const Message& request, const Call& call) const;
  [[nodiscard]] Result<Json> list(Kind kind, const Json& params) const;
  [[nodiscard]] Json introduction() const;

  std::string name_;
  std::string instructions_;
  std::vector<Entry> entries_;
};

/// The part of `uri` that matches the `{variable}` of `pattern`. A pattern without a variable must equal the URI.
std::optional<std::string> match_template(std::string_view pattern, std::string_view uri);

/// The error response for a modern request whose `_meta` is incomplete or names another version.
std::optional<Json> refuse_envelope(const Message& request);

}  // namespace smith::mcp
