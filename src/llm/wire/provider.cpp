#include "llm/wire/provider.h"

#include "embedded/src/llm/wire/providers.json.h"

namespace smith::llm {
namespace {

/// People paste a key where a provider or its variable is asked for, so these errors never quote what they found.
Result<> check_for_pasted_keys(const Json& changes) {
  if (!changes.is_object()) return fail(Cause::input, "providers: expected a table");
  for (const auto& change : changes.items()) {
    const std::string variable = string_member(change.value(), "key_variable");
    const bool is_name = variable.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == std::string::npos;
    if (change.value().is_object() && is_name) continue;
    return fail(Cause::input, "providers: {}{}. A key belongs in the environment, or in a file named by --env-file",
                change.key(),
                is_name ? ": expected a table" : ".key_variable: expected a variable's name, in capitals");
  }
  return {};
}

}  // namespace

Result<Providers> load_providers(const Json& changes) {
  SMITH_TRY(check_for_pasted_keys(changes));
  Json table = SMITH_TRY(parse_json(embedded::providers));
  table.merge_patch(changes);
  Providers providers = SMITH_TRY(schema::read<Providers>(table, schema::Unknown::refuse).context("providers"));
  for (auto& [name, provider] : providers) {
    SMITH_TRY(check_extra_body(provider.body).context(fmt::format("providers: {}.body", name)));
    if (provider.price_list_name.empty()) provider.price_list_name = name;
  }
  return providers;
}

Result<> check_extra_body(const Json& body) {
  if (!body.is_object()) return fail(Cause::input, "expected a JSON object");
  const Json& options = member(body, "options");
  for (const char* name : {"max_tokens", "max_completion_tokens", "n_predict", "num_predict", "n", "best_of"}) {
    if (body.contains(name) || options.contains(name)) {
      return fail(Cause::input, "'{}' would get round the budget. Limit the output with --max-output-tokens", name);
    }
  }
  for (const char* name : {"model", "messages", "system", "stream"}) {
    if (body.contains(name)) return fail(Cause::input, "'{}' is set by smith, and cannot be replaced", name);
  }
  if (body.contains("options") && !options.is_object()) return fail(Cause::input, "options: expected an object");
  return {};
}

}  // namespace smith::llm
