#pragma once

#include <map>
#include <string>
#include <vector>

#include "protocol/model.h"
#include "schema/codec.h"

namespace smith::llm {

enum class Api { chat, anthropic, ollama, responses };
constexpr auto names_of(Api /*api*/) { return schema::names("chat", "anthropic", "ollama", "responses"); }

/// When a provider charges more than the price list says.
struct PeakHours {
  double factor = 1;
  std::vector<int> hours_utc;  ///< 6 means from 06:00 to 07:00.
  bool weekdays_only = false;

  static constexpr auto fields() {
    return std::tuple{schema::required("factor", &PeakHours::factor).between(1, 1'000),
                      schema::required("hours_utc", &PeakHours::hours_utc),
                      schema::optional("weekdays_only", &PeakHours::weekdays_only)};
  }
};

/// Where a provider is, and how its dialect differs. The defaults suit an unknown Chat Completions server.
struct Provider {
  Api api = Api::chat;
  /// At this host and those below it, `api` is Responses. A gateway at another address may not have that API.
  std::string responses_host;
  Actions actions = Actions::text;
  bool takes_images = true;                ///< A refusal shows it too, but some servers silently ignore an image.
  Json unsigned_call;                      ///< Merged into a call that has no signature, where the server demands one.
  bool needs_reasoning_content = false;    ///< Whether each reply must go back with some, if there are tools.
  bool needs_reply_after_results = false;  ///< Whether it refuses a user's message straight after a tool's.
  std::string base_url;
  /// The variable with which the provider's SDK is pointed at a gateway, and the path that the SDK adds to its value.
  std::string base_url_variable;
  std::string base_url_suffix;
  std::string key_variable;
  std::string token_variable;  ///< Holds a bearer token, which is used if there is no key.
  bool key_is_optional = false;
  std::string key_header;                               ///< Where it is not the API's usual one.
  std::map<std::string, std::string> headers;           ///< Sent with each request. A value may be a secret.
  std::map<std::string, std::string> header_variables;  ///< More headers, each with the variable that holds its value.
  /// The name of the field for the output cap. The older name is the default: a server that wants the newer one says
  /// so, but a server that wants the older one may silently ignore the newer.
  std::string cap_field = "max_tokens";
  std::string seed_field = "seed";
  bool ask_for_usage = true;
  std::string ask_for_cache;  ///< Models whose name starts with this cache a prompt only when asked to.
  /// Whether it bills reasoning that it does not stream. Then the usage cannot be estimated from the text.
  bool hides_reasoning = false;
  bool greedy_needs_top_p = false;  ///< Whether it refuses a temperature of 0 unless `top_p` is 1.
  Json body = Json::object();       ///< Merged into each request.
  std::string price_list_name;      ///< Its name at models.dev, where that is not ours.
  PeakHours peak;
  /// The `service_tier` to ask for under a ceiling on cost, where an account's default may be a dearer one.
  std::string listed_service_tier;
  /// Where a Chat Completions server counts a request's input, as a path from its root.
  std::string count_path;
  std::string example_model;

  [[nodiscard]] bool caches_only_if_asked(const std::string& model) const {
    return !ask_for_cache.empty() && model.starts_with(ask_for_cache);
  }

  static constexpr auto fields() {
    return std::tuple{schema::optional("api", &Provider::api),
                      schema::optional("responses_host", &Provider::responses_host),
                      schema::optional("actions", &Provider::actions),
                      schema::optional("takes_images", &Provider::takes_images),
                      schema::optional("unsigned_call", &Provider::unsigned_call),
                      schema::optional("needs_reasoning_content", &Provider::needs_reasoning_content),
                      schema::optional("needs_reply_after_results", &Provider::needs_reply_after_results),
                      schema::required("base_url", &Provider::base_url),
                      schema::optional("base_url_variable", &Provider::base_url_variable),
                      schema::optional("base_url_suffix", &Provider::base_url_suffix),
                      schema::optional("key_variable", &Provider::key_variable),
                      schema::optional("token_variable", &Provider::token_variable),
                      schema::optional("key_is_optional", &Provider::key_is_optional),
                      schema::optional("key_header", &Provider::key_header),
                      schema::optional("headers", &Provider::headers),
                      schema::optional("header_variables", &Provider::header_variables),
                      schema::optional("cap_field", &Provider::cap_field),
                      schema::optional("seed_field", &Provider::seed_field),
                      schema::optional("ask_for_usage", &Provider::ask_for_usage),
                      schema::optional("ask_for_cache", &Provider::ask_for_cache),
                      schema::optional("hides_reasoning", &Provider::hides_reasoning),
                      schema::optional("greedy_needs_top_p", &Provider::greedy_needs_top_p),
                      schema::optional("body", &Provider::body),
                      schema::optional("price_list_name", &Provider::price_list_name),
                      schema::optional("peak", &Provider::peak),
                      schema::optional("listed_service_tier", &Provider::listed_service_tier),
                      schema::optional("count_path", &Provider::count_path),
                      schema::optional("example_model", &Provider::example_model)};
  }
};

using Providers = std::map<std::string, Provider>;

/// The presets of providers.json, with the user's changes and additions: an object of the same shape.
Result<Providers> load_providers(const Json& changes = Json::object());

/// Refuses a value that is not one line of text. The error does not quote it.
Result<> check_header_value(std::string_view value);

/// Refuses extra request fields that are not a JSON object, or that would override the budget or turn streaming off.
Result<> check_extra_body(const Json& body);

}  // namespace smith::llm
