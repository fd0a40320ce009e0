#include "checks/stale_build.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "checks/log_lines.h"

namespace smith::checks {
namespace {

constexpr std::array kCompiledNames = {"*.[ch]", "*.cc",   "*.[ch]pp", "*.cxx",   "*.cu", "*.pyx",   "*.f90", "*.rs",
                                       "*.go",   "*.java", "*.kt",     "*.scala", "*.cs", "*.swift", "*.zig"};
constexpr std::array kBuildTools = {"cargo", "rustc",  "go",      "make", "--build", "ninja", "meson",
                                    "bazel", "mvn*",   "gradle*", "sbt",  "cc",      "c++",   "gcc*",
                                    "g++*",  "clang*", "javac",   "tsc",  "dotnet",  "swift", "zig"};
constexpr std::string_view kNoSource = "\n#error this_does_not_compile )]}\n";

constexpr std::array kBuiltPlaces = {"build/", "target/", "out/build/", "cmake-build-"};

bool runs_built_program(std::string_view command) {
  std::string_view program = command.substr(0, command.find(' '));
  if (program == "ctest") return !contains(command, "--build-and-test") && !contains(command, " -S");
  if (program.starts_with("./")) program.remove_prefix(2);
  // A script or a Python environment in a build folder reads the sources, so it is never out of date.
  if (contains(program, ".") || contains(program, "/py")) return false;
  return std::ranges::any_of(kBuiltPlaces, [&](const char* place) { return program.starts_with(place); });
}

bool builds_nothing(std::string_view command) {
  const std::string_view program = command.substr(0, command.find(' '));
  if (program == "cmake") return !contains(command, "--build") && !contains(command, "--workflow");
  return program.empty() || program == "cd" || program == "tee" || program == "tail" || runs_built_program(command);
}

}  // namespace

bool only_runs_built_programs(std::string_view check) {
  std::string text = replace_all(replace_all(check, "2>&1", ""), "\t", " ");
  std::ranges::replace_if(text, [](char c) { return contains("&|()\n", {&c, 1}); }, ';');
  std::vector<std::string_view> commands = split(text, ';');
  for (std::string_view& command : commands) command = trim(command);
  return std::ranges::any_of(commands, runs_built_program) && std::ranges::all_of(commands, builds_nothing);
}

Result<std::vector<std::string>> find_unbuilt_sources(CheckRunner& runner, const PatchedFiles& files,
                                                      const PatchParts& parts, const CheckResult& result,
                                                      const Deadline& deadline) {
  const CheckResult& baseline = *runner.baseline();
  // Most runners read TypeScript as it is.
  const bool runs_compiled_scripts = contains(runner.command() + baseline.log.rest, "dist/");
  std::vector<std::string> sources;
  Files broken = files.after;
  for (const auto& [path, version] : parts.code) {
    const bool is_compiled = fits_any(path, kCompiledNames) || (runs_compiled_scripts && path.ends_with(".ts"));
    if (!is_compiled || version.kind != workspace::diff::Kind::file) continue;
    sources.push_back(workspace::diff::encode_path(path));
    broken[path] = {version.kind, std::string(kNoSource)};
  }
  const auto is_build_tool = [](const fs::path& word) { return fits_any(word.filename(), kBuildTools); };
  const auto ends_alike = [](const CheckResult& a, const CheckResult& b) {
    return a.ending == b.ending && a.log.summary == b.log.summary && a.log.is_unbuilt == b.log.is_unbuilt;
  };
  const bool shows_build =
      result.log.is_unbuilt || (sources.size() == files.after.size() && !ends_alike(result, baseline));
  if (sources.empty() || shows_build || std::ranges::any_of(words_of(runner.command(), " \t;&|()"), is_build_tool)) {
    return std::vector<std::string>();
  }
  const CheckResult probe =
      SMITH_TRY(runner.result_of(broken, "with broken sources, to see that it builds them", runner.limit(), deadline));
  if (!ends_alike(probe, result) || contains(probe.log.rest, "this_does_not_compile")) sources.clear();
  return sources;
}

}  // namespace smith::checks
