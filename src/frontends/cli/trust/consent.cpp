#include "frontends/cli/trust/consent.h"

#include <unistd.h>

#include <algorithm>

#include "base/io.h"
#include "base/text.h"
#include "schema/codec.h"

namespace smith::cli {
namespace {

/// All of `value` on one line, so that no part of it can hide or pass for our own words.
std::string shown_whole(const std::string& value) {
  if (printable(value) == value && value.find_first_of("\n\t") == std::string::npos) return as_shell_word(value);
  return Json(value).dump(-1, ' ', true, Json::error_handler_t::replace);
}

std::string grants_in_words(const fs::path& folder, const Grants& grants) {
  std::string text = fmt::format(
      "the run in {} does not have your signature, so someone else may have made or changed it. It asks for:\n",
      shown_whole(folder.string()));
  for (const Grant& grant : grants) {
    const std::string value = grant.value.empty() ? "" : shown_whole(grant.value);
    text += fmt::format("  {}  ({})\n", trim(grant.flag + " " + value), grant.effect);
  }
  return text;
}

}  // namespace

void add_trust_flag(Flags& command, bool& trust) {
  command.add("--trust", trust, "Give a run that someone else made all that it asks for, with no question");
}

Result<> ask_for_consent(const fs::path& folder, const Grants& grants, const Deadline& until) {
  if (grants.empty()) return {};
  const std::string request = grants_in_words(folder, grants);
  if (::isatty(STDIN_FILENO) == 0 || ::isatty(STDERR_FILENO) == 0) {
    const bool has_flags = std::ranges::none_of(grants, [](const Grant& grant) { return grant.flag.empty(); });
    return fail(Cause::input, "{}To allow all of that, add --trust.{}", request,
                has_flags ? " Or give each of those flags yourself." : "");
  }
  SMITH_TRY(write_all(STDERR_FILENO, "smith: " + request + "Allow all of that? [y/N] ", until));
  std::string answer;
  SMITH_TRY(read_some(STDIN_FILENO, answer, until));
  answer = to_lower(trim(answer));
  if (answer == "y" || answer == "yes") return {};
  return fail(Cause::input, "you did not allow it, so nothing was done");
}

}  // namespace smith::cli
