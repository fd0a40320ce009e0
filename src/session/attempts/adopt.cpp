#include "session/attempts/adopt.h"

#include "base/private_files.h"
#include "journal/reader.h"
#include "session/stored_run.h"

namespace smith::session {
namespace {

Result<> copy_named_files(const fs::path& from, const fs::path& to) {
  std::error_code error;
  if (!fs::is_directory(from, error)) return {};
  SMITH_TRY(make_private_folders(to));
  for (fs::directory_iterator entry(from, error), end; entry != end; entry.increment(error)) {
    // This one says that the attempt's own patch was applied, and not the run's.
    if (entry->path().filename() == "applied") continue;
    const std::string bytes = SMITH_TRY(read_file(entry->path(), journal::kMaxBytes));
    SMITH_TRY(write_private_file(to / entry->path().filename(), bytes));
  }
  return error ? fail(Cause::system, "cannot read {}: {}", from.string(), error.message()) : Result<>();
}

/// The run keeps its own settings, limits and approvals, and has its own start and end.
bool is_about_steps(const Event& event) {
  return !std::holds_alternative<event::RunStarted>(event) && !std::holds_alternative<event::RunFinished>(event) &&
         !std::holds_alternative<event::Warning>(event) && !std::holds_alternative<event::SettingsChanged>(event) &&
         !std::holds_alternative<event::ApprovalAnswered>(event) &&
         !std::holds_alternative<event::AttemptsStarted>(event) && !std::holds_alternative<event::AttemptChosen>(event);
}

}  // namespace

Result<> adopt_attempt(const fs::path& folder, Recorder& run) {
  for (const char* name : {"bases", "images", "results"})
    SMITH_TRY(copy_named_files(folder / name, run.folder() / name));
  const std::vector<journal::Entry> entries = SMITH_TRY(journal::read(folder / journal::kFileName));
  for (const journal::Entry& entry : entries) {
    if (const auto* saved = std::get_if<event::PatchSaved>(&entry.event)) {
      const std::string patch = SMITH_TRY(read_saved_patch(folder, saved->file));
      SMITH_TRY(run.save_patch(patch));
    } else if (const auto* resumed = std::get_if<event::RunResumed>(&entry.event)) {
      const event::RunResumed copy{.limits = run.state().started.limits,
                                   .sampling = resumed->sampling,
                                   .walls = resumed->walls,
                                   .note = resumed->note,
                                   .model = resumed->model,
                                   .context_window = resumed->context_window,
                                   .is_copy = true};
      run.record_copy(copy, entry.time);
    } else if (is_about_steps(entry.event)) {
      run.record_copy(entry.event, entry.time);
    }
  }
  return {};
}

}  // namespace smith::session
