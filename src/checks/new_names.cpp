#include "checks/new_names.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.h"
#include "checks/log_lines.h"
#include "checks/runner_failures.h"

namespace smith::checks {
namespace {

/// An error message about a missing name. The name is the word before or after `text`.
struct MissingName {
  std::string_view text;
  enum { before, after } side;
  /// The old code can raise this error by itself, such as when it lacks an import, and then the error is the bug. So it
  /// counts only if the patch's tests use the name.
  bool needs_use_in_tests = false;
};

constexpr std::array kMissingNames = std::to_array<MissingName>({
    {" has no attribute ", MissingName::after},
    {" does not have the attribute ", MissingName::after},
    {"cannot import name ", MissingName::after},
    {"No module named ", MissingName::after},
    {" unexpected keyword argument ", MissingName::after},
    {"() takes ", MissingName::before, true},
    {"hasattr(", MissingName::after, true},
    {" is not defined", MissingName::before, true},
    {" is not a function", MissingName::before},
    {" is not a constructor", MissingName::before},
    {" an export named ", MissingName::after},
    {"undefined method ", MissingName::after},
    {": undefined: ", MissingName::after},
    {"cannot find function ", MissingName::after},
    {"no method named ", MissingName::after},
});

std::vector<std::string> identifiers_in(std::string_view text) {
  std::string letters(text);
  std::ranges::replace_if(letters, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_' && c < 0x80; }, ' ');
  return words_of(letters, " ");
}

/// For each identifier, how many more times it occurs in `versions` than in the same files before the patch.
std::map<std::string, int64_t> gained_identifiers(const Files& versions, const PatchedFiles& files) {
  std::map<std::string, int64_t> gains;
  for (const auto& [path, version] : versions) {
    const PatchedFiles file{{{path, files.before.at(path)}}, {{path, version}}};
    for (const std::string_view line : file.added_lines(path))
      for (const std::string& name : identifiers_in(line)) ++gains[name];
    for (const std::string_view line : file.removed_lines(path))
      for (const std::string& name : identifiers_in(line)) --gains[name];
    if (file.before.at(path).kind != workspace::diff::Kind::absent) continue;
    for (const std::string& name : identifiers_in(path)) ++gains[name];
  }
  return gains;
}

std::string name_next_to(std::string_view line, const MissingName& error) {
  const size_t at = line.find(error.text);
  std::string_view part = line.substr(0, at);
  if (error.side == MissingName::after) {
    part = line.substr(at + error.text.size());
    part = part.substr(0, error.text == "hasattr(" ? part.find(')') : part.find(' '));
  }
  const std::vector<std::string> names = identifiers_in(part);
  return names.empty() ? "" : names.back();
}

}  // namespace

bool fails_only_for_new_names(const TestLog& log, const PatchedFiles& files, const PatchParts& parts) {
  const std::map<std::string, int64_t> in_code = gained_identifiers(parts.code, files);
  std::map<std::string, int64_t> in_tests = gained_identifiers(parts.tests, files);
  const auto misses_new_name = [&](const std::string& text) {
    return std::ranges::any_of(split_lines(text), [&](std::string_view line) {
      return !contains(line, "'NoneType'") && std::ranges::any_of(kMissingNames, [&](const MissingName& error) {
        if (!contains(line, error.text)) return false;
        const std::string name = name_next_to(line, error);
        // An error about the number of arguments names a function that the old code already had.
        const auto gain = in_code.find(name);
        const bool is_new = gain != in_code.end() && (gain->second > 0 || error.text == "() takes ");
        return is_new && (!error.needs_use_in_tests || in_tests[name] > 0);
      });
    });
  };
  const auto is_explained = [&](const TestLog::Failure& failure) {
    return misses_new_name(failure.detail) || (names_a_file(failure.name) && misses_new_name(log.rest));
  };
  return log.failures.empty() ? misses_new_name(log.rest) : std::ranges::all_of(log.failures, is_explained);
}

}  // namespace smith::checks
