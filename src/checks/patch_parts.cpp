#include "checks/patch_parts.h"

#include <algorithm>
#include <array>
#include <optional>
#include <unordered_set>

#include "base/text.h"
#include "checks/log_lines.h"
#include "checks/manifests.h"
#include "checks/statements.h"
#include "checks/test_files.h"

namespace smith::checks {
namespace {

using workspace::diff::Kind;
using workspace::diff::Version;

constexpr std::array kMakefileNames = {"[Mm]akefile", "GNUmakefile", "*.mk", "[Jj]ustfile"};
/// Build files that are programs or XML. We do not try to split these into code and tests.
constexpr std::array kUnsplitNames = {"pom.xml",           "*.gradle",  "*.gradle.kts",  "gradle.properties",
                                      "meson.build",       "BUILD",     "BUILD.bazel",   "Rakefile",
                                      "vite.config.*",     "setup.py",  "Taskfile.y*ml", "*.csproj",
                                      "CMakePresets.json", "build.sbt", "deno.json*"};
constexpr std::array kTestDependencies = {"*<scope>test</scope>*", "test[A-Z]*[ (]*[\"']*:*", "*<artifactId>*",
                                          "*<groupId>*", "*tests_require*"};

std::vector<std::string_view> lines_not_in(const std::string& text, const std::string& other) {
  const std::vector<std::string_view> others = split_lines(other);
  std::unordered_multiset<std::string_view> unmatched(others.begin(), others.end());
  std::vector<std::string_view> lines = split_lines(text);
  std::erase_if(lines, [&](std::string_view line) { return !unmatched.extract(line).empty(); });
  return lines;
}

/// Whether a line that the patch adds to a build file, or removes from it, could change how tests run.
bool changes_test_settings(const PatchedFiles& files, const std::string& path) {
  const auto is_test_setting = [](std::string_view line) {
    if (fits_any(for_globs(line), kTestDependencies)) return contains(line, "surefire");
    return mentions_tests(line) ||
           fits_any(to_lower(for_globs(line)), std::array{"*skip*", "*exclude*", "*ignore*", "*fail*"});
  };
  return std::ranges::any_of(files.added_lines(path), is_test_setting) ||
         std::ranges::any_of(files.removed_lines(path), is_test_setting);
}

/// Whether the check gets this Python file by its path or as a module, and so may find tests in it.
bool is_given_to_check(const fs::path& path, const SplitRules& rules) {
  const std::string module = replace_all(fs::path(path).replace_extension().string(), "/", ".");
  return is_named_in(rules.commands, path) || is_named_in(rules.commands, module);
}

/// Whether the patch does nothing to a build file but name new source files in it.
bool only_adds_sources(const PatchedFiles& files, const std::string& path) {
  std::unordered_set<std::string> new_names;
  for (const auto& [other, before] : files.before) {
    fs::path name = fs::path(other).filename();
    if (before.kind == Kind::absent && fits_any(name, std::array{"*.[ch]", "*.[ch]pp", "*.cc"}) &&
        !mentions_tests(other))
      new_names.insert({name.string(), name.replace_extension(".o").string()});
  }
  const auto lines_without_them = [&](const std::string& text) {
    std::vector<std::string> lines;
    for (const std::string& line : words_of(replace_all(text, "\\\n", " "), "\r\n")) {
      std::vector<std::string> words = words_of(line, " \t()");
      std::erase_if(words, [&](const fs::path& word) { return new_names.contains(word.filename()); });
      if (!words.empty()) lines.push_back((line.starts_with('\t') ? "\t" : "") + join(words, " "));
    }
    return lines;
  };
  return !new_names.empty() &&
         lines_without_them(files.after.at(path).bytes) == lines_without_them(files.before.at(path).bytes);
}

/// One version of a file with the tests of another. Nothing if its tests cannot be told from the rest.
std::optional<std::string> with_tests_of(const fs::path& path, std::string code, const std::string& tests,
                                         const SplitRules& rules) {
  const std::string name = path.filename();
  const auto merge = [&](auto statements_of, Placement placement = Placement::apart) {
    code = merge_tests(statements_of(code), statements_of(tests), placement);
  };
  if (is_mixed_manifest(name)) return merge_test_settings(name, code, tests);
  if (name.ends_with(".py") && rules.runs_doc_tests) merge(python_doc_examples, Placement::inside_code);
  if (name.ends_with(".rs") && rules.runs_doc_tests) merge(rust_doc_examples, Placement::inside_code);
  if (name.ends_with(".rs")) merge(rust_items);
  if (name.ends_with(".py") && is_given_to_check(path, rules)) merge(python_statements);
  if (fits_any(name, std::array{"*.js", "*.[cm]js"}) && is_run_by(rules.commands, path)) merge(asserting_lines);
  if (name == "CMakeLists.txt" || name.ends_with(".cmake")) merge(cmake_commands);
  if (name == "setup.cfg") merge(ini_sections);
  if (fits_any(name, kMakefileNames)) merge([&](std::string_view text) { return make_rules(text, rules.check); });
  return code;
}

/// Wraps `text` in a `Version`. If the text equals that of `own` or `other`, that version is returned as it is.
Version version_with(std::string text, const Version& own, const Version& other) {
  if (text == own.bytes) return own;
  if (text == other.bytes) return other;
  return {own.kind == Kind::absent ? other.kind : own.kind, std::move(text)};
}

struct FileParts {
  Version code;
  Version tests;
};

FileParts part_file(const PatchedFiles& files, const std::string& path, const SplitRules& rules,
                    ProjectSources& sources) {
  const Version& before = files.before.at(path);
  const Version& after = files.after.at(path);
  const std::string name = fs::path(path).filename();
  const FileParts all_code{after, before};
  const FileParts all_tests{before, after};
  if (is_test_file(path, before, rules.commands, rules.root, sources)) {
    // A check that names a test which is yet to be written cannot run without it.
    return before.kind == Kind::absent && is_named_in(rules.check, path) ? FileParts{after, after} : all_tests;
  }
  if (fits_any(name, kUnsplitNames)) return changes_test_settings(files, path) ? all_tests : all_code;
  const bool is_document = fits_any(name, std::array{"*.md", "*.rst", "*.txt"});
  if (is_document && rules.runs_doc_tests && contains(before.bytes, ">>> ")) return all_tests;
  if ((name == "CMakeLists.txt" || fits_any(name, kMakefileNames)) && only_adds_sources(files, path)) return all_code;
  const bool is_source = name.ends_with(".rs") || name.ends_with(".py");
  if (is_source && after.kind == Kind::absent) return all_code;
  if (before.kind == Kind::link || after.kind == Kind::link) {
    return is_mixed_manifest(name) || fits_any(name, kMakefileNames) || name == "setup.cfg" ? all_tests : all_code;
  }

  std::optional<std::string> code = with_tests_of(path, after.bytes, before.bytes, rules);
  std::optional<std::string> tests = with_tests_of(path, before.bytes, after.bytes, rules);
  if (!code || !tests) return all_tests;
  if (is_source && before.kind == Kind::absent) tests = "";
  return {version_with(std::move(*code), after, before), version_with(std::move(*tests), before, after)};
}

}  // namespace

std::vector<std::string_view> PatchedFiles::added_lines(const std::string& path) const {
  return lines_not_in(after.at(path).bytes, before.at(path).bytes);
}

std::vector<std::string_view> PatchedFiles::removed_lines(const std::string& path) const {
  return lines_not_in(before.at(path).bytes, after.at(path).bytes);
}

PatchParts split_patch(const PatchedFiles& files, const SplitRules& rules) {
  PatchParts parts;
  ProjectSources sources(rules.root);
  for (const auto& [path, after] : files.after) {
    const Version& before = files.before.at(path);
    FileParts file = part_file(files, path, rules, sources);
    if (file.code != after || file.tests != before) {
      parts.changed_tests.push_back(workspace::diff::encode_path(path));
      parts.only_adds_test_files = parts.only_adds_test_files && before.kind == Kind::absent && holds_test_cases(path);
    }
    if (file.code != before) parts.code[path] = std::move(file.code);
    if (file.tests != before) parts.tests[path] = std::move(file.tests);
  }
  return parts;
}

}  // namespace smith::checks
