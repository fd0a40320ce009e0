#include "mcp/client.h"

#include "base/text.h"

namespace smith::mcp {
namespace {

/// Some legacy servers never answer a method that they do not know. A modern server that is only slow is asked again.
constexpr Seconds kDiscoveryTimeout{3};
constexpr int kMaxPages = 200;
constexpr int kMaxInputRounds = 10;

Json modern_meta() {
  return {{kVersionKey, kModernVersion},
          {kCapabilitiesKey, Json::object()},
          {"io.modelcontextprotocol/clientInfo", implementation("smith")}};
}

bool lists_modern_version(const Json& versions) {
  return versions.is_array() && std::count(versions.begin(), versions.end(), Json(kModernVersion)) != 0;
}

}  // namespace

Result<Client> Client::connect(std::string name, Opener open, const Deadline& deadline) {
  Client client(std::move(name), std::move(open));
  SMITH_TRY(client.handshake(deadline).context(client.label()));
  return client;
}

std::string Client::label() const { return "MCP server " + name_; }

bool Client::offers(Kind kind) const { return !member(capabilities_, names_for(kind).capability).is_null(); }

Result<> Client::reopen(const Deadline& deadline) {
  transport_.reset();  // The old server may hold a lock or a port that the new one needs.
  transport_ = SMITH_TRY(open_(deadline));
  return {};
}

Result<> Client::handshake(const Deadline& deadline) {
  const bool was_legacy = is_legacy_version(version_);
  SMITH_TRY(reopen(deadline));
  if (was_legacy) return initialize(deadline);

  const Result<> modern = discover(deadline.within(kDiscoveryTimeout));
  if (modern) return {};
  SMITH_TRY(deadline.check());
  // Some legacy servers exit if their first message is not `initialize`.
  if (transport_->broken() && !reopen(deadline)) return modern;
  const Result<> legacy = initialize(deadline);
  if (!legacy && !transport_->broken() && modern.error().cause == Cause::timeout && discover(deadline)) return {};
  return legacy;
}

Result<> Client::discover(const Deadline& deadline) {
  version_ = kModernVersion;
  Result<Json> result = send("server/discover", Json::object(), deadline);
  // Behind a load balancer, the next request may reach a server that has the version.
  if (!result && result.error().code == kUnsupportedVersion) result = send("server/discover", Json::object(), deadline);
  if (!result) return fail(result.error());
  if (!lists_modern_version(member(*result, "supportedVersions"))) return fail(Cause::system, "no version in common");
  capabilities_ = member(*result, "capabilities");
  return {};
}

Result<> Client::initialize(const Deadline& deadline) {
  version_ = kLegacyVersions.front();
  Json params = {
      {"protocolVersion", version_}, {"capabilities", Json::object()}, {"clientInfo", implementation("smith")}};
  const Json result = SMITH_TRY(send("initialize", std::move(params), deadline));
  const std::string version = string_member(result, "protocolVersion");
  if (!is_legacy_version(version)) {
    return fail(Cause::system, "it speaks protocol version \"{}\", and we speak {} to {}",
                printable(first_bytes(version, 40)), kLegacyVersions.back(), kModernVersion);
  }
  version_ = version;
  capabilities_ = member(result, "capabilities");
  return transport_->notify({.method = "notifications/initialized"}, deadline);
}

Result<Json> Client::send(const std::string& method, Json params, const Deadline& deadline) {
  if (version_ == kModernVersion) params["_meta"] = modern_meta();
  Message response = SMITH_TRY(transport_->exchange({.method = method, .params = std::move(params)}, deadline));
  if (!response.error.is_null()) {
    const std::string message = printable(first_bytes(string_member(response.error, "message"), 2000));
    const int code = rpc::error_code_of(response.error);
    return fail(Error{Cause::system, message.empty() ? fmt::format("error {}", code) : message, code});
  }
  if (!response.result.is_object()) return fail(Cause::system, "its result for {} is not an object", method);
  return std::move(response.result);
}

Result<Json> Client::request(const std::string& method, Json params, const Deadline& deadline) {
  bool may_repeat = true;
  for (int round = 0; round < kMaxInputRounds; ++round) {
    if (!transport_ || transport_->broken()) {
      if (const Result<> ready = handshake(deadline); !ready) {
        transport_.reset();
        return fail(ready.error());
      }
    }
    Result<Json> result = send(method, params, deadline);
    if (!result && result.error().code == kSessionExpired && std::exchange(may_repeat, false)) continue;
    if (!result) return result;
    const std::string type = string_member(*result, "resultType");
    if (type.empty() || type == "complete") return result;
    if (type != "input_required") return fail(Cause::system, "a result of unknown type {}", first_bytes(type, 40));
    const Json& state = member(*result, "requestState");
    if (!member(*result, "inputRequests").empty() || state.is_null()) {
      return fail(Cause::system, "it asks for input from a person or a model, which this client does not give");
    }
    params["requestState"] = state;
  }
  return fail(Cause::system, "no final result after {} rounds", kMaxInputRounds);
}

Result<std::vector<Json>> Client::list(Kind kind, const Deadline& deadline) {
  const KindNames& names = names_for(kind);
  std::vector<Json> definitions;
  Json params = Json::object();
  size_t bytes = 0;
  for (int pages = 0; pages < kMaxPages && bytes <= rpc::kMaxMessageBytes; ++pages) {
    const Result<Json> page = request(names.list_method, params, deadline).context(label());
    if (!page && page.error().code == rpc::kUnknownMethod) return definitions;
    if (!page) return fail(page.error());
    bytes += to_text(*page).size();
    for (const Json& definition : member(*page, names.list_member)) {
      if (!string_member(definition, names.identifier).empty()) definitions.push_back(definition);
    }
    const Json& cursor = member(*page, "nextCursor");
    if (!cursor.is_string()) return definitions;
    params["cursor"] = cursor;
  }
  return fail(Cause::system, "{}: its list of {} is over {} pages or {}", label(), names.capability, kMaxPages,
              format_bytes(rpc::kMaxMessageBytes));
}

Result<Json> Client::use(Kind kind, const std::string& name, const Json& arguments, const Deadline& deadline) {
  const KindNames& names = names_for(kind);
  Json params = {{names.use_member, name}};
  if (kind == Kind::tool || kind == Kind::prompt) params["arguments"] = arguments;
  return request(names.use_method, std::move(params), deadline).context(label());
}

}  // namespace smith::mcp
