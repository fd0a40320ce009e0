#pragma once

#include <optional>
#include <string>
#include <vector>

#include "workspace/diff/changes.h"

namespace smith::tasks {

/// One run of the check, in a report.
struct CheckRecord {
  bool passed = false;
  std::string ending;
  std::string summary;
  std::vector<std::string> failures;
  std::vector<std::string> failed_before;

  static constexpr auto fields() {
    using schema::required;
    return std::tuple{required("passed", &CheckRecord::passed), required("ending", &CheckRecord::ending),
                      required("summary", &CheckRecord::summary), required("failures", &CheckRecord::failures),
                      required("failed_before", &CheckRecord::failed_before)};
  }
};

/// The run of the check with only the patch's tests, in a report.
struct ReproductionRecord {
  std::string finding;  ///< The name of a `Reproduction::Finding`.
  std::vector<std::string> tests;
  std::optional<CheckRecord> result;

  static constexpr auto fields() {
    return std::tuple{schema::required("finding", &ReproductionRecord::finding),
                      schema::required("tests", &ReproductionRecord::tests),
                      schema::optional("result", &ReproductionRecord::result)};
  }
};

/// The member "repository" of a report, whose `format_version` covers it. Paths are through `encode_path`.
struct RepoRecord {
  std::string path;
  std::vector<workspace::diff::ChangedFile> files;  ///< Those of patch.diff.
  std::optional<std::string> check;
  std::optional<CheckRecord> baseline;
  std::optional<CheckRecord> verification;    ///< Of this very patch, on a clean workspace.
  std::optional<CheckRecord> with_old_tests;  ///< The same with the tests put back, if the patch changes them.
  std::vector<std::string> changed_tests;
  std::vector<std::string> hidden;
  std::optional<std::string> copied_because;
  std::optional<std::string> summary;  ///< The model's own words.
  std::optional<bool> reproduced;
  std::optional<ReproductionRecord> reproduction;
  std::optional<std::string> suggested_check;
  std::optional<std::string> setup;
  std::vector<int> allow_ports;
  std::vector<std::string> env;  ///< Names alone.
  std::vector<std::string> hide;
  std::vector<std::string> reveal;
  bool allow_test_changes = false;
  std::vector<std::string> allow_hosts;
  std::optional<std::string> install_command;  ///< What installs the patch's dependencies, if the model installed any.
  std::vector<std::string> refused_hosts;      ///< As values of --allow-host.

  static constexpr auto fields() {
    using schema::optional;
    return std::tuple{schema::required("path", &RepoRecord::path),
                      schema::required("files", &RepoRecord::files),
                      optional("check", &RepoRecord::check),
                      optional("baseline", &RepoRecord::baseline),
                      optional("verification", &RepoRecord::verification),
                      optional("with_old_tests", &RepoRecord::with_old_tests),
                      optional("changed_tests", &RepoRecord::changed_tests),
                      optional("hidden", &RepoRecord::hidden),
                      optional("copied_because", &RepoRecord::copied_because),
                      optional("summary", &RepoRecord::summary),
                      optional("reproduced", &RepoRecord::reproduced),
                      optional("reproduction", &RepoRecord::reproduction),
                      optional("suggested_check", &RepoRecord::suggested_check),
                      optional("setup", &RepoRecord::setup),
                      optional("allow_ports", &RepoRecord::allow_ports),
                      optional("env", &RepoRecord::env),
                      optional("hide", &RepoRecord::hide),
                      optional("reveal", &RepoRecord::reveal),
                      optional("allow_test_changes", &RepoRecord::allow_test_changes),
                      optional("allow_hosts", &RepoRecord::allow_hosts),
                      optional("install_command", &RepoRecord::install_command),
                      optional("refused_hosts", &RepoRecord::refused_hosts)};
  }
};

}  // namespace smith::tasks
