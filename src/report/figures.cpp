#include "report/figures.h"

#include <cctype>
#include <cmath>

#include "base/text.h"
#include "schema/codec.h"

namespace smith::report {

std::string duration_text(double seconds) {
  if (seconds < 0.9995) return fmt::format("{:.0f} ms", seconds * 1000);
  if (seconds < 59.95) return fmt::format("{:.1f} s", seconds);
  const bool hours = seconds >= 3599.5;
  const double small = std::round(hours ? seconds / 60 : seconds);
  const std::string large = fmt::format("{:.0f} {}", std::floor(small / 60), hours ? "h" : "min");
  const double rest = std::fmod(small, 60);
  return rest == 0 ? large : fmt::format("{} {:.0f} {}", large, rest, hours ? "min" : "s");
}

std::string dollars(double amount) { return fmt::format("${:.{}f}", amount, amount > 0 && amount < 0.1 ? 4 : 2); }

std::string short_verdict(const Outcome& outcome) {
  const std::string name = replace_all(schema::name_of(outcome.stop_reason), "_", " ");
  switch (outcome.stop_reason) {
    case StopReason::solved:
      return outcome.verified ? "solved" : "answered";
    case StopReason::steps:
    case StopReason::input_tokens:
    case StopReason::output_tokens:
    case StopReason::time:
      return "out of " + name;
    case StopReason::cost:
      return "out of money";
    default:
      return name;
  }
}

std::string gist_of(std::string_view text, size_t max_bytes) {
  text = trim(text);
  const std::string_view line = trim_end(text.substr(0, text.find('\n')));
  return line.size() <= max_bytes ? std::string(line) : fmt::format("{}…", first_bytes(line, max_bytes));
}

std::string value_text(const Json& value) {
  if (value.is_null()) return "";
  if (value.is_string()) return value.get<std::string>();
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  if (value.is_number_float()) return fmt::format("{}", value.get<double>());
  if (value.is_number()) return to_text(value);
  std::vector<std::string> parts;
  for (const auto& item : value.items()) {
    std::string text = value_text(item.value());
    if (text.empty()) continue;
    if (item.value().is_structured()) text = fmt::format("({})", text);
    parts.push_back(value.is_object() ? fmt::format("{} {}", replace_all(item.key(), "_", " "), text) : text);
  }
  return join(parts, ", ");
}

std::string as_title(std::string_view name) {
  std::string title = replace_all(name, "_", " ");
  if (!title.empty()) title[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(title[0])));
  return title;
}

}  // namespace smith::report
