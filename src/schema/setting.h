#pragma once

#include "schema/codec.h"

/// A setting is a field that the user chooses. Its one entry in a field list gives its flag and help, its name in
/// stored files, and how a resumed run treats it. session/run_spec.h joins the lists.
namespace smith::schema {

/// How a setting is typed.
struct Flag {
  std::string_view names;  ///< As in "--model,--model-name". It is empty if the setting has no flag.
  std::string_view value;  ///< What the help calls the value, as in "FILE". A switch has none.
  std::string_view help;
  Range range;
};

/// A member that has its type's empty value has not been chosen. So a number is an optional, and a switch is off by
/// default.
template <class Value>
bool is_chosen(const Value& value) {
  return value != Value{};
}

template <class Owner, class Value>
struct Setting : Field<Owner, Value> {
  using Parser = Result<> (*)(Owner&, const std::string&);

  Flag flag;
  std::string_view grant = "was chosen by the run's author";
  std::string_view path_kind;
  Parser parse = nullptr;
  bool is_choice = false;
  bool may_hold_secret = false;
  bool is_sampling = true;

  /// What the user is told, and must agree to, before someone else's run gets its stored value.
  [[nodiscard]] constexpr Setting grants(std::string_view effect) const { return with(&Setting::grant, effect); }
  /// Someone else's run may choose it without asking.
  [[nodiscard]] constexpr Setting harmless() const { return grants(""); }
  /// It is stored as an absolute path, and --output may not replace it. `kind` is what that error calls it.
  [[nodiscard]] constexpr Setting path(std::string_view kind) const { return with(&Setting::path_kind, kind); }
  /// `parser` stores each value of the flag, where the member's type does not say how.
  [[nodiscard]] constexpr Setting parsed_by(Parser parser) const { return with(&Setting::parse, parser); }
  /// The name of the flag's value lists all that is allowed, as in "docker|podman".
  [[nodiscard]] constexpr Setting choice() const { return with(&Setting::is_choice, true); }
  /// A value that looks as if it held a secret is left out of the journal, and a resume asks for it again.
  [[nodiscard]] constexpr Setting secret() const { return with(&Setting::may_hold_secret, true); }
  /// Other model settings are listed under "sampling" in reports and in an evaluation's manifest, so that results made
  /// with different values never mix.
  [[nodiscard]] constexpr Setting not_sampling() const { return with(&Setting::is_sampling, false); }

  /// The member in a record that is, or derives from, `Owner`.
  template <class Holder>
  [[nodiscard]] auto& of(Holder& record) const {
    return record.*this->member;
  }
  [[nodiscard]] std::string flag_name() const { return std::string(flag.names.substr(0, flag.names.find(','))); }
  [[nodiscard]] bool is_stored() const { return !this->name.empty(); }
  Result<> read(Owner& record, const Json& object) const { return detail::read_field(record, *this, object, {}); }

 private:
  template <class Trait>
  [[nodiscard]] constexpr Setting with(Trait Setting::* trait, Trait value) const {
    Setting changed = *this;
    changed.*trait = value;
    return changed;
  }
};

template <class Owner, class Value>
constexpr Setting<Owner, Value> setting(std::string_view name, Value Owner::* member, Flag flag = {}) {
  return {{name, member, flag.help, false, flag.range}, flag};
}

/// A setting that is not stored under a name of its own.
template <class Owner, class Value>
constexpr Setting<Owner, Value> flag_only(Value Owner::* member, Flag flag) {
  return setting("", member, flag);
}

/// Calls `visit(setting, records...)` for each setting of a list.
template <class List, class Visit, class... Records>
void for_each_setting(const List& list, const Visit& visit, Records&... records) {
  std::apply([&](const auto&... each) { (visit(each, records...), ...); }, list);
}

/// A value as it would be typed, with one text for each use of its flag. A switch that is on gives an empty text.
template <class Value>
std::vector<std::string> as_typed(const Value& value) {
  const auto text_of = [](const Json& json) { return json.is_string() ? json.get<std::string>() : to_text(json); };
  const Json json = write(value);
  if (!is_chosen(value) || json.empty()) return {};
  if constexpr (detail::is_a<Value, std::vector>) {
    std::vector<std::string> texts;
    for (const Json& item : json) texts.push_back(text_of(item));
    return texts;
  } else {
    return {std::is_same_v<Value, bool> ? "" : text_of(json)};
  }
}

}  // namespace smith::schema
