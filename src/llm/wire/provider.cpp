#include "llm/wire/provider.h"

#include <algorithm>

#include "base/text.h"
#include "embedded/src/llm/wire/providers.json.h"

namespace smith::llm {
namespace {

// People paste a key where a name or a table is asked for, so these errors never quote what they found.

constexpr std::string_view kWhereKeysBelong = "A key belongs in the environment, or in a file named by --env-file";

Result<> check_variable_name(std::string_view name) {
  if (name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == std::string_view::npos) return {};
  return fail(Cause::input, "expected a variable's name, in capitals. {}", kWhereKeysBelong);
}

Result<> check_header_name(std::string_view name) {
  const std::string lower = to_lower(name);
  if (lower.empty() || lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") != std::string::npos)
    return fail(Cause::input, "expected a header's name, such as api-key, with no colon and no space");
  if (lower == "content-length" || lower == "transfer-encoding" || lower == "accept-encoding")
    return fail(Cause::input, "{} is set by smith, and cannot be replaced", name);
  return {};
}

Result<> check_header_table(const Json& table, Result<> (*check_value)(std::string_view)) {
  if (table.is_null()) return {};
  if (!table.is_object()) return fail(Cause::input, "expected a table, with an entry for each header");
  for (const auto& header : table.items()) {
    SMITH_TRY(check_header_name(header.key()));
    if (!header.value().is_string()) return fail(Cause::input, "{}: expected a string, in quotes", header.key());
    SMITH_TRY(check_value(header.value().get<std::string>()).context(header.key()));
  }
  return {};
}

Result<> check_provider_change(const std::string& name, const Json& change) {
  if (!change.is_object()) return fail(Cause::input, "{}: expected a table. {}", name, kWhereKeysBelong);
  for (const char* field : {"key_variable", "token_variable", "base_url_variable"})
    SMITH_TRY(check_variable_name(string_member(change, field)).context(name + "." + field));
  if (change.contains("key_header"))
    SMITH_TRY(check_header_name(string_member(change, "key_header")).context(name + ".key_header"));
  SMITH_TRY(check_header_table(member(change, "headers"), check_header_value).context(name + ".headers"));
  return check_header_table(member(change, "header_variables"), check_variable_name)
      .context(name + ".header_variables");
}

}  // namespace

Result<Providers> load_providers(const Json& changes) {
  if (!changes.is_object()) return fail(Cause::input, "providers: expected a table");
  Json table = SMITH_TRY(parse_json(embedded::providers));
  for (const auto& change : changes.items()) {
    SMITH_TRY(check_provider_change(change.key(), change.value()).context("providers"));
    // As in the SDKs, an address that is given explicitly wins over their variable.
    if (change.value().contains("base_url")) table[change.key()]["base_url_variable"] = "";
    // A token in the environment is for the address that the SDK would use.
    if (change.value().contains("base_url") || change.value().contains("key_variable"))
      table[change.key()]["token_variable"] = "";
    if (change.value().contains("api")) table[change.key()]["responses_host"] = "";
  }
  table.merge_patch(changes);
  Providers providers = SMITH_TRY(schema::read<Providers>(table, schema::Unknown::refuse).context("providers"));
  for (auto& [name, provider] : providers) {
    SMITH_TRY(check_extra_body(provider.body).context(fmt::format("providers: {}.body", name)));
    if (provider.price_list_name.empty()) provider.price_list_name = name;
  }
  return providers;
}

Result<> check_header_value(std::string_view value) {
  if (std::ranges::none_of(value, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; })) return {};
  return fail(Cause::input, "a header's value cannot hold a line break or another control character");
}

Result<> check_extra_body(const Json& body) {
  if (!body.is_object()) return fail(Cause::input, "expected a JSON object");
  const Json& options = member(body, "options");
  for (const char* name :
       {"max_tokens", "max_completion_tokens", "max_output_tokens", "n_predict", "num_predict", "n", "best_of"}) {
    if (body.contains(name) || options.contains(name)) {
      return fail(Cause::input, "'{}' would get round the budget. Limit the output with --max-output-tokens", name);
    }
  }
  for (const char* name : {"model", "messages", "system", "stream", "input", "previous_response_id", "conversation"}) {
    if (body.contains(name)) return fail(Cause::input, "'{}' is set by smith, and cannot be replaced", name);
  }
  if (body.contains("options") && !options.is_object()) return fail(Cause::input, "options: expected an object");
  return {};
}

}  // namespace smith::llm
