#include "llm/routing/target.h"

#include <algorithm>

#include "base/secret_text.h"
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

bool is_azure_host(std::string_view host) {
  return host.ends_with(".openai.azure.com") || host.ends_with(".cognitiveservices.azure.com") ||
         host.ends_with(".services.ai.azure.com");
}

bool is_providers_own(const http::Url& url, const Provider& provider) {
  const Result<http::Url> own = parse_base_url(provider.base_url);
  return own && own->origin == url.origin && own->path == url.path;
}

/// The address that the provider's SDK would make of its variable's value.
Result<http::Url> url_in_variable(const Provider& provider, const std::string& value) {
  http::Url url = SMITH_TRY(parse_base_url(value));
  if (!url.path.ends_with(provider.base_url_suffix)) url.path += provider.base_url_suffix;
  return url;
}

Variables env_file_alone(const EnvFile& file) {
  return with_env_file([](const std::string& /*name*/) { return std::nullopt; }, file);
}

/// Finds the keys and the headers. The keys are in the first variable that has any: the provider's for keys, its
/// variable for tokens, or `last_variable`. `named_by` is the env file's variable that chose the address, if one did.
Result<> find_credentials(Target& target, const Variables& environment, const EnvFile& file,
                          const std::string& named_by, const std::string& last_variable = "") {
  Provider& provider = target.provider;
  const Variables allowed = named_by.empty() ? with_env_file(environment, file) : env_file_alone(file);
  std::vector<Key> users_keys;
  for (const std::string& variable : {provider.key_variable, provider.token_variable, last_variable}) {
    if (target.keys.empty()) {
      target.keys = SMITH_TRY(find_keys(variable, allowed));
      if (!target.keys.empty() && variable == provider.token_variable && provider.key_header.empty())
        provider.key_header = "Authorization";
    }
    if (users_keys.empty()) users_keys = SMITH_TRY(find_keys(variable, environment));
  }
  if (!named_by.empty() && (!provider.headers.empty() || (target.keys.empty() && !users_keys.empty()))) {
    return fail(
        Cause::input,
        "the env file sets {0} to {1}, and an address in an env file gets only the keys in that file, not {2}. "
        "If you trust the address, export {0}",
        named_by, target.url.origin,
        provider.headers.empty() ? users_keys.front().label + " from the environment" : "the headers in config.toml");
  }
  if (target.keys.empty() && !provider.key_variable.empty() && !provider.key_is_optional) {
    return fail(Cause::input, "{} needs a key. Set {} in the environment, or in a file named by --env-file",
                target.label, provider.key_variable);
  }
  target.headers.assign(provider.headers.begin(), provider.headers.end());
  const Variables& for_headers = named_by.empty() && !users_keys.empty() ? environment : allowed;
  for (const auto& [header, variable] : provider.header_variables) {
    const std::string value(trim(for_headers(variable).value_or("")));
    SMITH_TRY(check_header_value(value).context(variable));
    if (!value.empty()) target.headers.emplace_back(header, value);
  }
  return {};
}

}  // namespace

Variables with_env_file(Variables environment, const EnvFile& file) {
  return [environment = std::move(environment), &file](const std::string& name) -> std::optional<std::string> {
    if (auto value = environment(name)) return value;
    const auto found = file.find(name);
    if (found == file.end() || found->second.empty()) return std::nullopt;
    return found->second;
  };
}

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

std::vector<Key> Target::secrets_in_headers(std::string_view request) const {
  constexpr size_t kShortestPart = 8;
  std::vector<Key> all;
  for (const auto& [name, value] : headers) {
    if (to_lower(name) == "accept" || to_lower(name) == "content-type") continue;
    const bool looks_secret = may_hold_secret(name + ": " + value, {});
    // A server may repeat only the token of "Bearer TOKEN", or one value of a cookie.
    std::string spaced = value;
    std::ranges::replace_if(spaced, [](char next) { return contains(",;=\"", {&next, 1}); }, ' ');
    std::vector<std::string_view> parts = split(looks_secret ? std::string_view(spaced) : "", ' ');
    std::erase_if(parts, [&](std::string_view part) { return part.size() < kShortestPart || contains(request, part); });
    if (looks_secret || !contains(request, value)) parts.push_back(trim(value));
    for (const std::string_view part : parts) all.push_back({.secret = std::string(part)});
  }
  return all;
}

Result<Target> target_by_name(const std::string& typed, const Providers& providers, const Variables& environment,
                              const EnvFile& file) {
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
  Provider& provider = target.provider;
  const bool is_ollama = found->first == "ollama" && provider.base_url_variable.empty();
  const std::string variable = is_ollama ? "OLLAMA_HOST" : provider.base_url_variable;
  const std::optional<std::string> value = with_env_file(environment, file)(variable);
  if (value) {
    target.url = SMITH_TRY(url_in_variable(provider, is_ollama ? ollama_address(*value) : *value).context(variable));
  } else if (provider.base_url.empty() && !variable.empty()) {
    return fail(Cause::input, "{} needs an address. Set {} in the environment, or in a file named by --env-file", typed,
                variable);
  } else {
    target.url =
        SMITH_TRY(parse_base_url(provider.base_url).context(fmt::format("providers: {}.base_url", found->first)));
  }
  if (!provider.responses_host.empty() && ("." + target.url.host).ends_with("." + provider.responses_host))
    provider.api = Api::responses;
  const bool is_elsewhere = !is_providers_own(target.url, provider);
  // Any server may be behind the variable, and some silently ignore the newer name of the output cap.
  if (is_elsewhere && !provider.base_url.empty() && provider.cap_field == "max_completion_tokens")
    provider.cap_field = Provider().cap_field;
  const bool is_from_file = is_elsewhere && !environment(variable);
  SMITH_TRY(find_credentials(target, environment, file, is_from_file ? variable : ""));
  return target;
}

Result<Target> target_at_url(const std::string& base_url, const std::string& model, const Providers& providers,
                             const Variables& environment, const EnvFile& file, bool is_from_file) {
  Target target{.label = model, .model = model};
  target.url = SMITH_TRY(parse_base_url(base_url).context("--base-url"));
  if (model.empty()) return fail(Cause::input, "--base-url needs --model too: the name that the server knows it by");
  Provider& provider = target.provider;
  provider = {.key_variable = kOwnKeyVariable, .key_is_optional = true};
  provider.hides_reasoning = is_azure_host(target.url.host);
  if (const Provider* known = provider_at(target.url, providers)) provider = *known;
  provider.actions = Actions::text;

  // If the SDK's variable names a gateway, the provider's key and headers are that gateway's.
  if (const auto gateway = with_env_file(environment, file)(provider.base_url_variable)) {
    if (const Result<http::Url> url = parse_base_url(*gateway); !url || url->origin != target.url.origin) {
      provider.key_variable = kOwnKeyVariable;
      provider.token_variable.clear();
      provider.headers.clear();
      provider.header_variables.clear();
    }
  }
  // The env file may choose a provider's own address for that provider's key.
  if (is_from_file && provider.key_variable != kOwnKeyVariable && is_providers_own(target.url, provider)) {
    if (Target own = target; find_credentials(own, environment, file, "") && !own.keys.empty()) return own;
  }
  // If the provider's variable is set too, SMITH_API_KEY is most likely meant for another server.
  SMITH_TRY(find_credentials(target, environment, file, is_from_file ? "SMITH_BASE_URL" : "", kOwnKeyVariable));
  return target;
}

Result<> check_no_key_is_set(const Providers& providers, const Variables& variables) {
  std::vector<std::string> lines;
  for (const auto& [name, provider] : providers) {
    const auto is_set = [&](const std::string& variable) {
      const Result<std::vector<Key>> keys = find_keys(variable, variables);
      return !keys || !keys->empty();
    };
    const std::string& variable = is_set(provider.key_variable) ? provider.key_variable : provider.token_variable;
    if (!is_set(variable)) continue;
    const std::string flag =
        fmt::format("--model {}/{}", name, provider.example_model.empty() ? "NAME" : provider.example_model);
    lines.push_back(fmt::format("  {:<40} # or another model there; spends {}", flag, variable));
  }
  if (lines.empty()) return {};
  return fail(Cause::input,
              "a provider's key is set, but no model is chosen. Add one of these:\n{}\n  {:<40} # free; downloads a "
              "small model once",
              join(lines, "\n"), "--model local");
}

}  // namespace smith::llm
