#include "benchmarks/swebench/official/eval_script.h"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/format.h>

#include "base/text.h"
#include "benchmarks/swebench/official/patch_files.h"
#include "benchmarks/swebench/official/words.h"

namespace smith::swebench {
namespace {

/// Endings of data files in a test patch, which are not passed to the runner. "csv" has no dot in the official list.
constexpr std::array kDataEndings = {".json", ".png", "csv",  ".txt",  ".md",  ".jpg",
                                     ".jpeg", ".pkl", ".yml", ".yaml", ".toml"};

std::string test_command(const Recipe& recipe, std::string_view test_patch) {
  std::vector<std::string> paths;
  for (const PatchedFile& file : patched_files(test_patch)) paths.emplace_back(file.path());
  return command_for_test_files(recipe, paths);
}

/// If `line` is a plain `git checkout COMMIT FILE...`, the commands that replace it.
std::optional<std::string> resets_for(std::string_view line, const std::vector<PatchedFile>& files) {
  if (line.find_first_of(";&|<>$`#\\") != std::string_view::npos) return std::nullopt;
  if (take_word(line) != "git" || take_word(line) != "checkout") return std::nullopt;
  const std::string_view commit = take_word(line);
  if (!is_commit_id(commit) || (files.empty() && trim(line).empty())) return std::nullopt;

  std::string commands;
  std::set<std::string, std::less<>> done;
  for (const PatchedFile& file : files) {
    if (!file.before.empty() && done.insert(file.before).second) {
      commands += fmt::format("git checkout {} -- {}\n", commit, as_shell_word(file.before));
    }
    if (!file.after.empty() && done.insert(file.after).second) {
      commands += fmt::format("rm -rf -- {}\n", as_shell_word(file.after));
    }
  }
  if (line.find_first_of("'\"") != std::string_view::npos) {
    return commands + fmt::format("for file in {}; do git checkout {} -- \"$file\"; done\n", trim(line), commit);
  }
  for (std::string_view word = take_word(line); !word.empty(); word = take_word(line)) {
    if (word != "--" && !done.contains(word)) commands += fmt::format("git checkout {} -- {}\n", commit, word);
  }
  return commands;
}

}  // namespace

std::string command_for_test_files(const Recipe& recipe, const std::vector<std::string>& paths) {
  std::string command = recipe.test;
  for (std::string_view path : paths) {
    if (std::ranges::any_of(kDataEndings, [&](const char* ending) { return path.ends_with(ending); })) continue;
    if (recipe.names_modules && path.ends_with(".py")) path.remove_suffix(3);
    if (recipe.names_modules && path.starts_with("tests/")) path.remove_prefix(6);
    command += " " + as_shell_word(recipe.names_modules ? replace_all(path, "/", ".") : std::string(path));
  }
  return command;
}

bool is_commit_id(std::string_view text) {
  return text.size() >= 7 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string derive_script(const Recipe& recipe, std::string_view base_commit, std::string_view test_patch) {
  std::string delimiter = "END_OF_TEST_PATCH";
  while (contains(test_patch, delimiter)) delimiter += delimiter;
  std::string script = fmt::format("#!/bin/bash\nset -uxo pipefail\n{}\ncd /testbed\n", kActivation);
  for (const std::string_view line : recipe.locale) script += fmt::format("{}\n", line);
  script += fmt::format("git config --global --add safe.directory /testbed\n{}\n", recipe.install);
  script += fmt::format("git checkout {0}\ngit apply -v - <<'{1}'\n{2}\n{1}\n", base_commit, delimiter, test_patch);
  if (!recipe.before_tests.empty()) script += fmt::format("{}\n", recipe.before_tests);
  return script + fmt::format(": '{}'\n{}\n: '{}'\n", kStartMarker, test_command(recipe, test_patch), kEndMarker);
}

std::string_view test_patch_of(std::string_view script) {
  const size_t command = script.find("\ngit apply");
  if (command == std::string_view::npos) return {};
  const std::string_view line = before(script.substr(command + 1), "\n");
  const size_t arrows = line.find("<<");
  const size_t start = command + line.size() + 2;
  if (arrows == std::string_view::npos || start > script.size()) return {};
  const std::string delimiter = replace_all(replace_all(trim(line.substr(arrows + 2)), "'", ""), "\"", "");
  const size_t end = script.find("\n" + delimiter + "\n", start);
  return end == std::string_view::npos ? std::string_view() : script.substr(start, end + 1 - start);
}

std::string runnable_script(std::string_view given) {
  // A test patch may contain carriage returns, so they are removed only if the whole script has CRLF line ends.
  const std::string script =
      before(given, "\n").ends_with('\r') ? replace_all(given, "\r\n", "\n") : std::string(given);
  const std::string_view patch = test_patch_of(script);
  const std::vector<PatchedFile> files = patched_files(patch);
  bool records_exit_code = contains(script, kExitCodeMarker);
  std::string runnable;
  size_t resets = 0;
  for_each_line(script, [&](std::string_view line) {
    const bool is_command = patch.empty() || line.data() < patch.data() || line.data() >= patch.data() + patch.size();
    // A script resets before its tests and after them. The limit keeps a hostile one from growing without bound.
    if (const auto commands = is_command && resets < 4 ? resets_for(line, files) : std::nullopt) {
      runnable += *commands;
      ++resets;
    } else if (is_command && !records_exit_code && contains(line, kEndMarker)) {
      runnable +=
          fmt::format("SWEBENCH_TEST_EXIT_CODE=$?\n{}\necho \"{} $SWEBENCH_TEST_EXIT_CODE\"\n", line, kExitCodeMarker);
      records_exit_code = true;
    } else {
      (runnable += line) += '\n';
    }
  });
  if (contains(script, kStartMarker)) return runnable;
  return fmt::format("echo '{}'\n(\n{})\necho '{}'\n", kStartMarker, runnable, kEndMarker);
}

}  // namespace smith::swebench
