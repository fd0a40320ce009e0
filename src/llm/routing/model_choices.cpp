#include "llm/routing/model_choices.h"

#include <algorithm>
#include <future>

#include "base/environment.h"
#include "base/text.h"
#include "llm/local/label.h"
#include "llm/routing/target.h"

namespace smith::llm {
namespace {

constexpr size_t kMaxChoicesOfServer = 8;

Result<std::vector<ModelChoice>> models_listed_by(const std::string& provider, const Target& server,
                                                  const Deadline& deadline) {
  const bool is_ollama = server.provider.api == Api::ollama;
  const std::string url = server.url.origin + server.url.path + (is_ollama ? "/api/tags" : "/models");
  http::Response response = SMITH_TRY(http::Client().send({.url = url}, deadline));
  const std::string body = SMITH_TRY(response.read_all(4 << 20, deadline));
  const Json list = SMITH_TRY(parse_json(body));
  std::vector<ModelChoice> choices;
  for (const Json& entry : member(list, is_ollama ? "models" : "data")) {
    const std::string name = string_member(entry, is_ollama ? "name" : "id");
    if (name.empty() || printable(name) != name || contains(name, "\n") || contains(name, "embed")) continue;
    if (choices.size() == kMaxChoicesOfServer) {
      choices.push_back({provider + "/", "another of its models"});
      break;
    }
    choices.push_back({provider + "/" + name, "at " + server.url.origin});
  }
  return choices;
}

bool may_ask_server(const std::string& provider) {
  const std::optional<std::string> named = environment("SMITH_MODEL_SERVERS");
  return !named || std::ranges::count(split(*named, ','), provider, trim) > 0;
}

}  // namespace

Result<std::vector<ModelChoice>> find_model_choices(const ModelOptions& options, const Deadline& deadline) {
  const Providers providers = SMITH_TRY(load_providers(options.providers).context("config.toml"));
  std::vector<ModelChoice> choices;
  std::vector<std::future<Result<std::vector<ModelChoice>>>> lists;
  for (const auto& [name, provider] : providers) {
    const Result<Target> target = target_by_name(name + "/any", providers, environment, options.variables);
    if (!target) continue;
    if (!target->keys.empty()) {
      // An example in capitals only stands for a name.
      const bool is_name = to_lower(provider.example_model) == provider.example_model;
      choices.push_back({name + "/" + (is_name ? provider.example_model : ""), "uses " + target->keys.front().label});
    } else if (target->url.is_loopback() && may_ask_server(name)) {
      lists.push_back(std::async(std::launch::async, models_listed_by, name, *target, deadline.within(Seconds(1))));
    }
  }
  for (auto& list : lists) {
    for (ModelChoice& choice : list.get().value_or(std::vector<ModelChoice>())) choices.push_back(std::move(choice));
  }
  choices.push_back(
      {std::string(local::kBestLabel), "runs here and is free, but too small for real work; downloads 1 GB"});
  return choices;
}

Result<> check_model_choice(const std::string& model, const ModelOptions& options) {
  if (local::is_label(model)) return {};
  const Providers providers = SMITH_TRY(load_providers(options.providers).context("config.toml"));
  SMITH_TRY(target_by_name(model, providers, environment, options.variables));
  return {};
}

}  // namespace smith::llm
