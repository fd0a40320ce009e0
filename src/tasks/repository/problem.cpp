#include "tasks/repository/problem.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "checks/usual_check.h"
#include "embedded/prompts/repo_check.txt.h"
#include "embedded/prompts/repo_conversation.txt.h"
#include "embedded/prompts/repo_conversation_check.txt.h"
#include "embedded/prompts/repo_git_operation.txt.h"
#include "embedded/prompts/repo_give_up.txt.h"
#include "embedded/prompts/repo_system.txt.h"
#include "embedded/prompts/repo_test.txt.h"

namespace smith::tasks {
namespace {

constexpr size_t kMaxListingBytes = 600;

/// A file about the project's people or terms, such as LICENSE-MIT or AUTHORS.rst, but not license.py.
bool is_paperwork(std::string_view name) {
  constexpr std::array kStems = {"authors",      "citation", "code_of_conduct", "code-of-conduct", "codeowners",
                                 "contributors", "copying",  "copyright",       "credits",         "funding",
                                 "governance",   "licence",  "license",         "maintainers",     "notice",
                                 "security",     "thanks"};
  constexpr std::array kEndings = {"", ".md", ".rst", ".txt", ".cff", "-mit", "-apache", ".lesser", ".python"};
  const std::string lower = to_lower(name);
  return std::ranges::any_of(kStems, [&](std::string_view stem) {
    return lower.starts_with(stem) && std::ranges::count(kEndings, lower.substr(stem.size())) > 0;
  });
}

std::string listing_section(std::string_view entries) {
  std::vector<std::string> names;
  for (const std::string_view name : split_lines(entries)) {
    if (!is_paperwork(name)) names.emplace_back(name);
  }
  const std::string joined = names.empty() ? std::string(entries) : join(names, "\n");
  const std::string_view listing = joined;
  const std::string_view shown =
      listing.size() > kMaxListingBytes ? listing.substr(0, listing.rfind('\n', kMaxListingBytes)) : listing;
  return fmt::format("/testbed holds: {}{}", shown.empty() ? "nothing" : replace_all(shown, "\n", " "),
                     shown.size() < listing.size() ? " ..." : "");
}

std::string operation_section(std::string_view operation) {
  return fmt::format(fmt::runtime(trim(embedded::repo_git_operation)), fmt::arg("operation", operation));
}

/// The tool itself stays, since clients of `smith mcp` expect it, and its error says what to do instead.
std::string without_run_tests(std::string_view manual) {
  std::vector<std::string> lines;
  for (const std::string_view line : split_lines(manual)) {
    if (!line.starts_with("run_tests(")) lines.emplace_back(line);
  }
  return join(lines, "\n");
}

}  // namespace

Result<std::string> list_top(const workspace::Workspace& place, const Deadline& deadline) {
  // No name ends in two slashes, so that line shows that the command ran to its end.
  const char* look = "ls -p --group-directories-first | head -n 200; echo //";
  const workspace::Ran seen = SMITH_TRY(place.run(look, Seconds(60), deadline));
  const size_t divide = seen.output.find("//\n");
  if (divide == std::string::npos) {
    return fail(Cause::system, "cannot run a command in the workspace: {}", first_bytes(seen.output, 500));
  }
  return std::string(trim(std::string_view(seen.output).substr(0, divide)));
}

Problem repo_problem(const std::string& goal, std::string_view top, session::Briefing briefing,
                     const std::vector<std::string>& knowledge, const RepoWork& work) {
  std::vector<std::string> sections = {listing_section(top)};
  if (!goal.empty()) sections.insert(sections.begin(), goal);
  std::ranges::copy_if(knowledge, std::back_inserter(sections), [](const std::string& text) { return !text.empty(); });
  if (const std::string& operation = work.repo().project().survey().git_operation; !operation.empty())
    sections.push_back(operation_section(operation));
  if (briefing.is_conversation && !work.repo().check().empty()) {
    sections.push_back(
        fmt::format(fmt::runtime(trim(embedded::repo_conversation_check)), fmt::arg("check", work.repo().check())));
    sections.emplace_back(trim(embedded::repo_test));
  } else if (work.repo().baseline()) {
    sections.push_back(fmt::format(fmt::runtime(trim(embedded::repo_check)), fmt::arg("check", work.repo().check()),
                                   fmt::arg("baseline", describe_check(*work.repo().baseline()))));
    if (work.repo().checks_by_command()) sections.emplace_back(trim(embedded::repo_test));
  } else {
    const std::string usual = checks::usual_check(work.repo().project().root());
    sections.push_back(fmt::format("No check will run, so test any change yourself{}.",
                                   usual.empty() ? "" : fmt::format(", with `{}`", usual)));
  }
  if (!work.repo().in_image() && !briefing.is_conversation) sections.emplace_back(trim(embedded::repo_give_up));
  if (work.repo().check().empty()) briefing.manual = without_run_tests(briefing.manual);
  return Problem{briefing.fill(briefing.is_conversation ? embedded::repo_conversation : embedded::repo_system),
                 join(sections, "\n\n")};
}

}  // namespace smith::tasks
