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
/// The field list describes each member.
struct Provider {
  Api api = Api::chat;
  /// A gateway at another address may not have the Responses API.
  std::string responses_host;
  Actions actions = Actions::text;
  bool takes_images = true;
  Json unsigned_call;
  bool needs_reasoning_content = false;
  bool needs_reply_after_results = false;
  std::string base_url;
  std::string base_url_variable;
  std::string base_url_suffix;
  std::string key_variable;
  std::string token_variable;
  bool key_is_optional = false;
  std::string key_header;
  std::map<std::string, std::string> headers;
  std::map<std::string, std::string> header_variables;
  /// The older name is the default: a server that wants the newer one says so, but a server that wants the older one
  /// may silently ignore the newer.
  std::string cap_field = "max_tokens";
  std::string seed_field = "seed";
  bool ask_for_usage = true;
  std::string ask_for_cache;
  bool hides_reasoning = false;
  bool greedy_needs_top_p = false;
  Json body = Json::object();
  std::string price_list_name;
  PeakHours peak;
  /// An account's default may be a dearer tier than the price list's.
  std::string listed_service_tier;
  std::string count_path;
  std::string example_model;
  bool draws_samples = false;  ///< It suits a server that bills nothing for tokens.

  [[nodiscard]] bool caches_only_if_asked(const std::string& model) const {
    return !ask_for_cache.empty() && model.starts_with(ask_for_cache);
  }

  static constexpr auto fields() {
    return std::tuple{
        schema::optional("api", &Provider::api, "Or `responses`, `anthropic` or `ollama`"),
        schema::optional("responses_host", &Provider::responses_host,
                         "Use the Responses API at this host and those below it, unless you set `api`"),
        schema::optional("actions", &Provider::actions, "Or `native`"),
        schema::optional("takes_images", &Provider::takes_images,
                         "Turn it off for a server that silently ignores images"),
        schema::optional("unsigned_call", &Provider::unsigned_call, "Merged into a tool call that has no signature"),
        schema::optional("needs_reasoning_content", &Provider::needs_reasoning_content,
                         "Each earlier reply must go back with its reasoning"),
        schema::optional("needs_reply_after_results", &Provider::needs_reply_after_results,
                         "It refuses a user's message straight after a tool's"),
        schema::required("base_url", &Provider::base_url, "Its address"),
        schema::optional("base_url_variable", &Provider::base_url_variable, "A variable that replaces `base_url`"),
        schema::optional("base_url_suffix", &Provider::base_url_suffix, "A path to add to that variable's value"),
        schema::optional("key_variable", &Provider::key_variable, "The variable that holds the key"),
        schema::optional("token_variable", &Provider::token_variable,
                         "A variable with a bearer token, used if there is no key"),
        schema::optional("key_is_optional", &Provider::key_is_optional, "It works without a key"),
        schema::optional("key_header", &Provider::key_header,
                         "The header for the key. Only `Authorization` gets `Bearer`"),
        schema::optional("headers", &Provider::headers, "More headers, sent as written"),
        schema::optional("header_variables", &Provider::header_variables,
                         "More headers, each with the variable that holds its value"),
        schema::optional("cap_field", &Provider::cap_field, "Its name for the output cap"),
        schema::optional("seed_field", &Provider::seed_field, "Its name for the seed"),
        schema::optional("ask_for_usage", &Provider::ask_for_usage, "Send `stream_options.include_usage`"),
        schema::optional("ask_for_cache", &Provider::ask_for_cache,
                         "Send `cache_control` for models whose name starts with this"),
        schema::optional("hides_reasoning", &Provider::hides_reasoning,
                         "It bills reasoning that it does not stream, so a cut reply is charged its whole cap"),
        schema::optional("greedy_needs_top_p", &Provider::greedy_needs_top_p,
                         "Send `top_p: 1` with a temperature of 0"),
        schema::optional("body", &Provider::body, "Merged into each request"),
        schema::optional("price_list_name", &Provider::price_list_name, "Its name at models.dev"),
        schema::optional("peak", &Provider::peak,
                         "When prices are higher, as in `{factor = 2, hours_utc = [1, 2], weekdays_only = true}`"),
        schema::optional("listed_service_tier", &Provider::listed_service_tier,
                         "The `service_tier` to ask for under a ceiling on cost"),
        schema::optional("count_path", &Provider::count_path, "The path at which it counts a request's tokens"),
        schema::optional("example_model", &Provider::example_model, "The model that an error suggests"),
        schema::optional("draws_samples", &Provider::draws_samples,
                         "Whether a step of a function task may draw several samples")};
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
