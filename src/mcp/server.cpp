#include "mcp/server.h"

#include <exception>
#include <optional>

#include "base/text.h"

namespace smith::mcp {
namespace {

Json served_versions() {
  Json versions = kLegacyVersions;
  versions.insert(versions.begin(), Json(kModernVersion));
  return versions;
}

auto progress_reporter(const Message& request, const std::function<void(const Message&)>& notify) {
  return [&notify, &token = meta_of(request, "progressToken")](double done, double total, std::string_view message) {
    if (!token.is_string() && !token.is_number_integer()) return;
    Message notification{.method = "notifications/progress", .params = {{"progressToken", token}, {"progress", done}}};
    if (total > 0) notification.params["total"] = total;
    if (!message.empty()) notification.params["message"] = message;
    notify(notification);
  };
}

/// An exception in one handler, such as `std::bad_alloc`, must not end a server that has other requests.
Result<Json> run_guarded(const Server::Handler& handler, const Json& params, const Call& call) {
  try {
    return handler(params, call);
  } catch (const std::exception& error) {
    return fail(Cause::system, "internal error: {}", error.what());
  }
}

Result<Json> as_tool_result(Result<Json> result) {
  if (result) return result;
  Json failure = text_result(result.error().message);
  failure["isError"] = true;
  return failure;
}

}  // namespace

std::optional<std::string> match_template(std::string_view pattern, std::string_view uri) {
  const size_t open = pattern.find('{');
  if (open == std::string_view::npos) return pattern == uri ? std::optional<std::string>("") : std::nullopt;
  const std::string_view before = pattern.substr(0, open);
  const std::string_view after = pattern.substr(pattern.find('}') + 1);
  if (uri.size() <= before.size() + after.size() || !uri.starts_with(before) || !uri.ends_with(after)) return {};
  return std::string(uri.substr(before.size(), uri.size() - before.size() - after.size()));
}

std::optional<Json> refuse_envelope(const Message& request) {
  const Json& version = meta_of(request, kVersionKey);
  if (version.is_string() && version.get_ref<const std::string&>() != kModernVersion) {
    return rpc::error_response(request.id, kUnsupportedVersion, "unsupported protocol version",
                               {{"supported", served_versions()}, {"requested", version}});
  }
  if (version.is_string() && meta_of(request, kCapabilitiesKey).is_object()) return {};
  return rpc::error_response(request.id, rpc::kInvalidParams,
                             fmt::format("params._meta needs {} and {}", kVersionKey, kCapabilitiesKey));
}

Json Server::define(const Tool& tool, Json input_schema) {
  return {{"name", tool.name},
          {"description", tool.description},
          {"inputSchema", std::move(input_schema)},
          {"annotations",
           {{"readOnlyHint", tool.annotations.read_only},
            {"destructiveHint", tool.annotations.destructive},
            {"idempotentHint", tool.annotations.idempotent},
            {"openWorldHint", tool.annotations.open_world}}}};
}

void Server::add(Kind kind, Json definition, Handler handler) {
  entries_.push_back({kind, std::move(definition), std::move(handler)});
}

void Server::add_resource(const Resource& resource, TextHandler<std::string> handler) {
  const Kind kind = contains(resource.uri, "{") ? Kind::resource_template : Kind::resource;
  Json definition = {{names_for(kind).identifier, resource.uri},
                     {"name", resource.name},
                     {"description", resource.description},
                     {"mimeType", resource.mime_type}};
  add(kind, std::move(definition),
      [resource, handler = std::move(handler)](const Json& params, const Call& call) -> Result<Json> {
        const std::string uri = string_member(params, "uri");
        const std::string bytes = SMITH_TRY(handler(match_template(resource.uri, uri).value_or(""), call));
        const bool is_text = valid_utf8(bytes) == bytes;
        const Json contents = {{"uri", uri},
                               {"mimeType", resource.mime_type},
                               {is_text ? "text" : "blob", is_text ? bytes : to_base64(bytes)}};
        return Json{{"contents", Json::array({contents})}};
      });
}

void Server::add_prompt(const std::string& name, const std::string& description,
                        std::function<Result<std::string>(const Call&)> handler) {
  add(Kind::prompt, {{"name", name}, {"description", description}},
      [handler = std::move(handler)](const Json& /*params*/, const Call& call) -> Result<Json> {
        const std::string text = SMITH_TRY(handler(call));
        const Json message = {{"role", "user"}, {"content", {{"type", "text"}, {"text", text}}}};
        return Json{{"messages", Json::array({message})}};
      });
}

Json Server::answer(const Message& request, Call call, const std::function<void(const Message&)>& notify) const {
  if (is_modern(request)) {
    if (std::optional<Json> refusal = refuse_envelope(request)) return std::move(*refusal);
    call.session.clear();
  }
  call.progress = progress_reporter(request, notify);
  call.wants_progress = !meta_of(request, "progressToken").is_null();
  Result<Json> result = result_of(request, call);
  if (!result) {
    const Error& error = result.error();
    const int code = error.code < 0                ? error.code
                     : error.cause == Cause::input ? rpc::kInvalidParams
                                                   : rpc::kInternalError;
    const Json& uri = member(request.params, "uri");
    return rpc::error_response(request.id, code, error.message, uri.is_string() ? Json{{"uri", uri}} : Json());
  }
  if (is_modern(request)) {
    (*result)["resultType"] = "complete";
    (*result)["_meta"]["io.modelcontextprotocol/serverInfo"] = implementation(name_);
    if (!runs_handler(request) || request.method == "resources/read") {
      result->update({{"ttlMs", 0}, {"cacheScope", "private"}});
    }
  }
  return rpc::result_response(request.id, std::move(*result));
}

Result<Json> Server::result_of(const Message& request, const Call& call) const {
  for (const Kind kind : kKinds) {
    if (request.method == names_for(kind).list_method) return list(kind, request.params);
    if (request.method == names_for(kind).use_method) return use(kind, request, call);
  }
  if (request.method == "server/discover") {
    Json result = introduction();
    result["supportedVersions"] = served_versions();
    return result;
  }
  if (request.method == "initialize" && !is_modern(request)) {
    const std::string wanted = string_member(request.params, "protocolVersion");
    Json result = introduction();
    result["protocolVersion"] = is_legacy_version(wanted) ? wanted : kLegacyVersions.front();
    result["serverInfo"] = implementation(name_);
    return result;
  }
  if (request.method == "ping" && !is_modern(request)) return Json::object();
  return fail(
      Error{Cause::input, fmt::format("unknown method: {}", first_bytes(request.method, 100)), rpc::kUnknownMethod});
}

Json Server::introduction() const {
  Json result = {{"capabilities", Json::object()}};
  for (const Entry& entry : entries_) result["capabilities"][names_for(entry.kind).capability] = Json::object();
  if (!instructions_.empty()) result["instructions"] = instructions_;
  return result;
}

Result<Json> Server::list(Kind kind, const Json& params) const {
  if (!member(params, "cursor").is_null()) return fail(Cause::input, "unknown cursor: every list has one page");
  Json definitions = Json::array();
  for (const Entry& entry : entries_) {
    if (entry.kind == kind) definitions.push_back(entry.definition);
  }
  return Json{{names_for(kind).list_member, std::move(definitions)}};
}

Result<Json> Server::use(Kind kind, const Message& request, const Call& call) const {
  const KindNames& names = names_for(kind);
  const std::string wanted = string_member(request.params, names.use_member);
  if (wanted.empty()) return fail(Cause::input, "params.{} must be a string", names.use_member);
  if (!arguments_of(request.params).is_object()) return fail(Cause::input, "params.arguments must be an object");
  for (const Entry& entry : entries_) {
    const KindNames& own = names_for(entry.kind);
    if (request.method != own.use_method) continue;
    const std::string name = string_member(entry.definition, own.identifier);
    if (entry.kind == Kind::resource_template ? !match_template(name, wanted) : name != wanted) continue;
    Result<Json> result = run_guarded(entry.handler, request.params, call);
    return kind == Kind::tool ? as_tool_result(std::move(result)) : std::move(result);
  }
  return fail(Cause::input, "{} is not among this server's {}", first_bytes(wanted, 200), names.capability);
}

}  // namespace smith::mcp
