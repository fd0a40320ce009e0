#include "llm/routing/target.h"

#include "base/text.h"

namespace smith::llm {
namespace {

constexpr const char* kOwnKeyVariable = "SMITH_API_KEY";

Result<http::Url> parse_base_url(const std::string& text) {
  http::Url url = SMITH_TRY(http::parse_url(std::string(trim(text))));
  if (url.has_credentials) {
    return fail(Cause::input, "a password in the URL would end up in reports. Put the key in {}", kOwnKeyVariable);
  }
  while (url.path.ends_with('/')) url.path.pop_back();
  // People paste the whole address from a provider's example.
  if (url.path.ends_with(kChatWire.path)) url.path.resize(url.path.size() - kChatWire.path.size());
  return url;
}

/// OLLAMA_HOST as Ollama's own client reads it: the scheme and the port may be left out.
std::string ollama_address(const std::string& host) {
  if (contains(host, "://")) return host;
  if (host.starts_with(':')) return "http://127.0.0.1" + host;
  return "http://" + host + (contains(host, ":") && !host.ends_with(']') ? "" : ":11434");
}

/// The provider at the same scheme, host and port. A gateway may serve several, which only their paths tell apart.
const Provider* provider_at(const http::Url& url, const Providers& providers) {
  std::vector<const Provider*> on_host;
  for (const auto& [name, provider] : providers) {
    const Result<http::Url> theirs = parse_base_url(provider.base_url);
    if (provider.api == Api::ollama || !theirs || theirs->origin != url.origin) continue;
    if (theirs->path == url.path) return &provider;
    on_host.push_back(&provider);
  }
  return on_host.size() == 1 ? on_host.front() : nullptr;
}

Result<> find_provider_keys(Target& target, const Variables& variables) {
  const Provider& provider = target.provider;
  target.keys = SMITH_TRY(find_keys(provider.key_variable, variables));
  if (!target.keys.empty() || provider.key_variable.empty() || provider.key_is_optional) return {};
  return fail(Cause::input, "{} needs a key. Set {} in the environment, or in a file named by --env-file", target.label,
              provider.key_variable);
}

}  // namespace

std::string Target::api_url() const {
  std::string path = Redactor(keys, kShortestKeyInReply)(url.path);
  for (const std::string& secret : secrets_in_path) path = replace_all(path, secret, "[redacted]");
  return url.origin + path;
}

std::vector<Key> Target::secrets() const {
  constexpr size_t kShortestSecret = 20;  // A shorter value is more likely to be a version or a name than a secret.
  std::vector<Key> all = keys;
  for (const std::string& secret : secrets_in_path) all.push_back({.secret = secret});
  for (const std::string_view field : split(url.query, '&')) {
    const std::string_view value = field.substr(field.find('=') + 1);
    if (value.size() >= kShortestSecret) all.push_back({.secret = std::string(value)});
  }
  return all;
}

Result<Target> target_by_name(const std::string& typed, const Providers& providers, const Variables& variables) {
  const size_t slash = typed.find('/');
  const auto found = providers.find(typed.substr(0, slash));
  if (found == providers.end() || slash == std::string::npos || slash + 1 == typed.size()) {
    std::vector<std::string> names{"local"};
    for (const auto& [name, provider] : providers) names.push_back(name);
    return fail(Cause::input,
                "the model '{}' is not PROVIDER/NAME. The providers are {}. For another server, add --base-url", typed,
                join(names, ", "));
  }
  Target target{.label = typed, .model = typed.substr(slash + 1), .provider = found->second};
  const auto host = found->first == "ollama" ? variables("OLLAMA_HOST") : std::nullopt;
  target.url = SMITH_TRY(parse_base_url(host ? ollama_address(*host) : target.provider.base_url)
                             .context(host ? "OLLAMA_HOST" : fmt::format("providers: {}.base_url", found->first)));
  SMITH_TRY(find_provider_keys(target, variables));
  return target;
}

Result<Target> target_at_url(const std::string& base_url, const std::string& model, const Providers& providers,
                             const Variables& variables) {
  Target target{.label = model, .model = model};
  target.url = SMITH_TRY(parse_base_url(base_url).context("--base-url"));
  if (model.empty()) return fail(Cause::input, "--base-url needs --model too: the name that the server knows it by");
  target.provider = {.key_variable = kOwnKeyVariable, .key_is_optional = true};
  if (const Provider* provider = provider_at(target.url, providers)) target.provider = *provider;
  // If the provider's variable is set too, SMITH_API_KEY is most likely meant for another server.
  const Result<> found = find_provider_keys(target, variables);
  if (target.keys.empty()) target.keys = SMITH_TRY(find_keys(kOwnKeyVariable, variables));
  if (!found && target.keys.empty()) return fail(found.error());
  return target;
}

Result<> check_no_key_is_set(const Providers& providers, const Variables& variables) {
  std::vector<std::string> lines;
  for (const auto& [name, provider] : providers) {
    if (provider.key_variable.empty()) continue;
    const Result<std::vector<Key>> keys = find_keys(provider.key_variable, variables);
    if (keys && keys->empty()) continue;
    const std::string flag =
        fmt::format("--model {}/{}", name, provider.example_model.empty() ? "NAME" : provider.example_model);
    lines.push_back(fmt::format("  {:<40} # or another model there; spends {}", flag, provider.key_variable));
  }
  if (lines.empty()) return {};
  return fail(Cause::input,
              "a provider's key is set, but no model is chosen. Add one of these:\n{}\n  {:<40} # free; downloads a "
              "small model once",
              join(lines, "\n"), "--model local");
}

}  // namespace smith::llm
