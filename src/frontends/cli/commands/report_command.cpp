#include <unistd.h>

#include <algorithm>
#include <memory>

#include "base/io.h"
#include "base/private_files.h"
#include "base/text.h"
#include "eval/pages/csv.h"
#include "eval/pages/pages.h"
#include "frontends/cli/commands/commands.h"
#include "frontends/cli/commands/report_source.h"
#include "frontends/cli/terminal/exit_code.h"
#include "frontends/cli/terminal/terminal.h"
#include "journal/journal.h"
#include "report/atif.h"
#include "report/report.h"
#include "report/run_page.h"

namespace smith::cli {
namespace {

constexpr size_t kUsualColumns = 120;

struct ReportFlags {
  std::vector<std::string> paths;
  std::string format;
  std::string output;
};

Result<std::string> format_for_file(const fs::path& file) {
  const std::string name = to_lower(file.filename().string());
  const std::string extension = fs::path(name).extension().string();
  if (extension == ".atif" || name.ends_with(".atif.json") || name.ends_with("trajectory.json")) return "atif";
  if (extension == ".json") return "json";
  if (extension == ".csv") return "csv";
  if (extension == ".html" || extension == ".htm") return "html";
  if (extension == ".md" || extension == ".markdown") return "md";
  if (extension == ".txt" || extension.empty()) return "text";
  return fail(Cause::input, "no format is known for {} files: add --format text, html, md, json, csv or atif",
              extension);
}

/// A report must not replace what it is made from.
Result<> check_report_output(const ReportFlags& flags) {
  std::error_code ignored;
  const fs::path file = fs::weakly_canonical(fs::absolute(flags.output, ignored), ignored);
  if (fs::is_directory(file, ignored)) return fail(Cause::input, "--output {} is a folder; name a file", flags.output);
  if (!fs::is_regular_file(file, ignored)) return {};
  const fs::path name = file.filename();
  const bool in_run = fs::exists(file.parent_path() / journal::kFileName, ignored);
  bool precious = name == journal::kFileName || name == "evaluation.json" ||
                  (in_run && (name == "report.json" || name == "patch.diff"));
  for (const fs::path path : flags.paths) {
    const bool is_source = fs::equivalent(path, file, ignored) && name != "report.html";
    const bool in_source = is_within(file, fs::weakly_canonical(fs::absolute(path, ignored), ignored));
    const bool derived = name == "summary.json" && flags.format == "json" && eval::is_evaluation(file.parent_path());
    const bool stored = name == "summary.json" || name == "result.json" || name == "report.json";
    precious = precious || (!derived && (is_source || (in_source && stored)));
  }
  if (precious) return fail(Cause::input, "--output {} would replace a record; choose another file", flags.output);
  return {};
}

class ReportWriter {
 public:
  explicit ReportWriter(const ReportFlags& flags)
      : format_(flags.format),
        on_terminal_(flags.output.empty() && ::isatty(STDOUT_FILENO) != 0),
        folder_(fs::path(flags.output).has_parent_path() ? fs::path(flags.output).parent_path() : ".") {}

  Result<std::string> of(std::vector<ReportSource> sources) const {
    if (const auto* run = std::get_if<SavedRun>(&sources.front()); run != nullptr && sources.size() == 1)
      return of(*run);
    std::vector<eval::Scores> sides;
    for (ReportSource& source : sources) {
      auto* scores = std::get_if<eval::Scores>(&source);
      if (scores == nullptr)
        return fail(Cause::input, "only evaluations and gradings can be compared; give a run on its own");
      sides.push_back(std::move(*scores));
    }
    if (format_ == "atif")
      return fail(Cause::input, "a trajectory is of one run; an evaluation keeps its runs in tasks/ID/try-N");
    if (format_ == "csv") return eval::to_csv(sides);
    if (sides.size() == 1) {
      if (format_ == "json") return written(schema::write(sides.front().summary));
      return written(eval::evaluation_page(sides.front(), folder_, format_ != "text"));
    }
    const eval::Comparison comparison = SMITH_TRY(eval::compare(std::move(sides)));
    if (format_ == "json") return written(eval::comparison_json(comparison));
    return written(eval::comparison_page(comparison, folder_));
  }

 private:
  Result<std::string> of(const SavedRun& run) const {
    if (format_ == "json") return written(run.folder.empty() ? run.report : report::report_json(run.state));
    if (format_ == "csv") return eval::to_csv(run.state, run.folder);
    if (format_ != "atif") return written(report::run_page(run.state));
    if (run.folder.empty()) return fail(Cause::input, "a trajectory is made from the run's {}", journal::kFileName);
    return written(report::to_atif(run.state, run.folder.filename().string() + "@" + run.state.time));
  }

  /// A terminal gets only ASCII, so that no character can act as a control code or reorder the line.
  [[nodiscard]] std::string written(const Json& json) const {
    return json.dump(2, ' ', on_terminal_, Json::error_handler_t::replace) + "\n";
  }

  [[nodiscard]] std::string written(const report::Document& document) const {
    if (format_ == "html") return report::to_html(document);
    if (format_ == "md") return report::to_markdown(document);
    if (!on_terminal_) return report::to_plain_text(document, kUsualColumns, false);
    return report::to_plain_text(document, terminal_columns(STDOUT_FILENO).value_or(kUsualColumns),
                                 is_styled_terminal(STDOUT_FILENO));
  }

  std::string format_;
  bool on_terminal_;
  fs::path folder_;
};

Result<int> write_report_of(ReportFlags flags, const Deadline& until) {
  if (flags.format.empty()) flags.format = SMITH_TRY(format_for_file(flags.output));
  if (!flags.output.empty()) SMITH_TRY(check_report_output(flags));
  std::vector<ReportSource> sources;
  for (const std::string& path : flags.paths) {
    SMITH_TRY(until.check());
    ReportSource source = SMITH_TRY(read_report_source(path, flags.format == "atif"));
    sources.push_back(std::move(source));
  }
  const std::string text = SMITH_TRY(ReportWriter(flags).of(std::move(sources)));
  if (flags.output.empty()) {
    // A reader that has seen enough, such as `head`, is no failure.
    const Result<> sent = write_all(STDOUT_FILENO, text, until);
    if (!sent && sent.error().code != EPIPE) return fail(sent.error());
    return kExitSolved;
  }
  if (const fs::path folder = fs::path(flags.output).parent_path(); !folder.empty())
    SMITH_TRY(make_private_folders(folder));
  // Someone else may have put a symbolic link in the folder that is reported on, to redirect the output.
  const auto holds_output = [&](const std::string& path) {
    std::error_code ignored;
    return fs::equivalent(path, fs::absolute(flags.output, ignored).parent_path(), ignored);
  };
  const auto write = std::ranges::any_of(flags.paths, holds_output) ? write_private_file : write_private_output;
  SMITH_TRY(write(flags.output, text));
  return kExitSolved;
}

}  // namespace

void add_report_command(Flags& smith) {
  const auto flags = std::make_shared<ReportFlags>();
  Flags command = smith.command("report", "Show a run or an evaluation, or compare evaluations");
  command.examples({"smith report last", "smith report results --output results.html",
                    "# Compare two evaluations, task by task", "smith report before after"});
  command.add("paths", "PATH", flags->paths, "A run's, an evaluation's or a grading's folder, or a file of one");
  command.require("paths");
  command.add("--format", "FORMAT", flags->format, "By default what --output's extension says, or else text",
              {"text", "html", "md", "json", "csv", "atif"});
  command.add("-o,--output", "FILE", flags->output, "Write it here, and not to standard output");
  command.footer("A run may be alive or killed, and an evaluation unfinished. Several are compared with the first.");
  command.action([flags](const Deadline& until) { return write_report_of(*flags, until); });
}

}  // namespace smith::cli
