#pragma once

#include <string>
#include <string_view>

#include "benchmarks/swebench/official/projects.h"

/// The shell scripts that run in an instance's image.
namespace smith::swebench {

/// A script prints the first two markers around its tests, and the third after them.
inline constexpr std::string_view kStartMarker = ">>>>> Start Test Output";
inline constexpr std::string_view kEndMarker = ">>>>> End Test Output";
inline constexpr std::string_view kExitCodeMarker = ">>>>> Test Exit Code:";
/// These markers appear in the log of a run that gave no results.
inline constexpr std::string_view kNotAppliedMarker = ">>>>> Patch Apply Failed";
inline constexpr std::string_view kTimeoutMarker = "Timeout error: ";

/// Enters the environment of an official image.
inline constexpr std::string_view kActivation = "source /opt/miniconda3/bin/activate\nconda activate testbed";

bool is_commit_id(std::string_view text);

/// The `eval_script` of a row that has none.
std::string derive_script(const Recipe& recipe, std::string_view base_commit, std::string_view test_patch);

/// An `eval_script` that records the exit code of its tests, and resets their files one by one: given them all at
/// once, git resets none if the test patch creates one. A script with no markers gets them around the whole of it.
std::string runnable_script(std::string_view script);

/// The patch that a script applies from a here-document. Empty if there is none.
std::string_view test_patch_of(std::string_view script);

/// The command that runs the tests among `paths`.
std::string command_for_test_files(const Recipe& recipe, const std::vector<std::string>& paths);

}  // namespace smith::swebench
