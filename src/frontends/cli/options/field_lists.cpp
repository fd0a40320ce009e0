#include "frontends/cli/options/field_lists.h"

#include <string_view>
#include <tuple>
#include <type_traits>
#include <variant>
#include <vector>

#include <nlohmann/json.hpp>

#include "frontends/cli/options/cache_settings.h"
#include "llm/routing/model_settings.h"
#include "llm/wire/provider.h"
#include "protocol/event.h"
#include "sandbox/python/config.h"
#include "schema/codec.h"

namespace smith::cli {
namespace {

template <schema::Record Record>
Json described_fields() {
  const Json defaults = schema::write(Record{});
  Json fields = Json::object();
  const auto add = [&](const auto& field) {
    const std::string name(field.name);
    fields[name] = {{"default", defaults.at(name)}, {"description", field.description}};
    if constexpr (requires { field.flag; }) fields[name]["flag"] = field.flag_name();
  };
  std::apply([&](const auto&... field) { (add(field), ...); }, Record::fields());
  return fields;
}

template <schema::Record Record>
std::vector<std::string_view> names_of_fields() {
  return std::apply([](const auto&... field) { return std::vector<std::string_view>{field.name...}; },
                    Record::fields());
}

template <class... Kinds>
Json fields_by_event(std::type_identity<std::variant<Kinds...>> /*events*/) {
  Json events = Json::object();
  ((events[std::string(Kinds::kName)] = names_of_fields<Kinds>()), ...);
  return events;
}

}  // namespace

std::string field_lists_as_json() {
  return to_text(Json{{"model", described_fields<llm::ModelSettings>()},
                      {"provider", described_fields<llm::Provider>()},
                      {"images", described_fields<ImageSettings>()},
                      {"sandbox", described_fields<sandbox::Config>()},
                      {"events", fields_by_event(std::type_identity<Event>())}});
}

}  // namespace smith::cli
