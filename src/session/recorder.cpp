#include "session/recorder.h"

#include <fcntl.h>

#include <algorithm>
#include <cctype>
#include <ctime>

#include <fmt/chrono.h>

#include "base/environment.h"
#include "base/io.h"
#include "base/private_files.h"
#include "base/random.h"
#include "base/text.h"
#include "report/report.h"
#include "report/run_page.h"
#include "report/saved_run.h"
#include "session/stored_run.h"

namespace smith::session {
namespace {

constexpr const char* kReportName = "report.json";
constexpr const char* kPageName = "report.html";
constexpr const char* kPatchName = "patch.diff";
/// For a report with shortened steps, without its patch.
constexpr size_t kReportRoomBytes = 256 << 10;

fs::path new_run_folder(const std::string& task_id) {
  std::string name = task_id.substr(0, 60);
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, '-');
  return state_folder() / "runs" /
         fmt::format("{:%Y%m%d-%H%M%S}-{}-{}", fmt::gmtime(std::time(nullptr)), name, random_hex(3));
}

/// A place that the user named and that cannot be written is their mistake, unless the disk is full.
template <class T>
Result<T> blame_flag(std::string_view flag, Result<T> result) {
  if (!result && result.error().code != ENOSPC && result.error().code != EDQUOT) result.error().cause = Cause::input;
  return std::move(result).context(flag);
}

Result<> check_report_place(const Destination& destination) {
  const fs::path& path = destination.output;
  std::error_code ignored;
  const auto normal = [&](const fs::path& each) { return fs::absolute(each, ignored).lexically_normal(); };
  const bool holds_run = !destination.folder.empty() && is_within(normal(destination.folder), normal(path));
  if (!path.has_filename() || holds_run || fs::is_directory(path, ignored))
    return fail(Cause::input, "{} is a folder; name a file", path.string());
  if (path.filename() == journal::kFileName) return fail(Cause::input, "{} is a journal's name", path.string());
  // A file is replaced by a rename, which needs its folder. A device or a pipe is written in place.
  const fs::path folder = fs::absolute(path, ignored).parent_path();
  const bool in_place = fs::is_other(path, ignored);
  if (!in_place) SMITH_TRY(make_private_folders(folder));
  if (::access((in_place ? path : folder).c_str(), W_OK) != 0) return fail_errno("cannot write {}", path.string());
  return {};
}

Result<journal::Writer> start_journal(const fs::path& folder, bool resumes) {
  SMITH_TRY(make_private_folders(folder));
  // A run that we keep is the user's alone, even where their state folder lies in a team's.
  if (std::error_code ignored; !resumes && journal::is_kept_run(folder))
    fs::permissions(folder, fs::perms::owner_all, ignored);
  SMITH_TRY(check_run_files(folder));
  const fs::path path = folder / journal::kFileName;
  return resumes ? journal::Writer::open(path) : journal::Writer::create(path);
}

/// The report without all that can be long, for a disk on which nothing more fits. The journal has the rest.
Json bare_report(Json report) {
  constexpr size_t kLongestMemberBytes = 2000;
  for (Json& value : report) {
    if (to_text(value).size() > kLongestMemberBytes) value = value.is_object() ? Json() : Json(value.type());
  }
  report["warnings"].push_back("the disk was full, so the long fields of this report are empty");
  return report;
}

/// Gives `write` ever shorter forms of the report, until one fits.
Result<> write_what_fits(const agent::SessionState& state, const std::function<Result<>(const std::string&)>& write) {
  Result<> written = write(to_pretty_text(report::report_json(state)) + "\n");
  for (const size_t step_text_bytes : {2'000, 100})
    if (!written) written = write(to_text(report::report_json(state, step_text_bytes)) + "\n");
  return written ? written : write(to_text(bare_report(report::report_json(state, 100))) + "\n");
}

}  // namespace

Result<Recorder> Recorder::open(const Destination& destination, const std::string& task_id, Observer& observer,
                                bool resumes) {
  if (!destination.output.empty()) SMITH_TRY(blame_flag("--output", check_report_place(destination)));
  const bool named = !destination.folder.empty();
  const fs::path folder = named ? destination.folder : new_run_folder(task_id);
  std::error_code ignored;
  const bool made = !fs::exists(folder, ignored);
  journal::Writer journal = SMITH_TRY(named && !resumes ? blame_flag("--run-dir", start_journal(folder, false))
                                                        : start_journal(folder, resumes));
  return Recorder({folder, destination.output, destination.on_line}, made, std::move(journal), observer);
}

Recorder::Recorder(Destination destination, bool made_folder, journal::Writer journal, Observer& observer)
    : destination_(std::move(destination)),
      made_folder_(made_folder),
      journal_(std::move(journal)),
      signature_(destination_.folder),
      observer_(&observer),
      report_room_(folder()) {
  hold_room_for("");
}

void Recorder::hold_room_for(const std::string& patch) {
  // The report has the patch as JSON, and a list of its files, which is shorter than that.
  report_room_.reserve(kReportRoomBytes + 2 * to_text(Json(valid_utf8(patch))).size());
}

Result<> Recorder::sync_journal() {
  std::vector<fs::path> paths{folder() / journal::kFileName};
  if (!std::exchange(is_folder_synced_, true)) paths.insert(paths.end(), {folder(), folder() / ".."});
  return journal_sync_.start(std::move(paths));
}

Result<> Recorder::read_journal() {
  const auto on_line = [&](const Json& line) { signature_.read(line); };
  const std::vector<journal::Entry> entries =
      SMITH_TRY(journal::read(folder() / journal::kFileName, journal::kMaxBytes, on_line));
  if (entries.empty()) return {};
  signs_ = trusts_grants_ = signature_.is_own();
  // The steps will run again, with the replies that their tool calls got.
  state_ = report::state_of_entries(entries, true);
  saved_patch_ = SMITH_TRY(read_saved_patch(folder(), state_.patch_file));
  hold_room_for(saved_patch_);
  spent_seconds_ = state_.seconds;
  has_begun_ = true;
  return {};
}

Result<> Recorder::resume(event::RunResumed resumed) {
  // An evaluation goes on with a run and leaves its stored settings as they are. Nobody has agreed to those.
  if (!resumed.settings.is_null()) signs_ = true;
  state_.shorten_tool_calls();
  resumed.was_foreign = !trusts_grants_;
  SMITH_TRY(record(resumed));
  trusts_grants_ = true;
  if (!state_.finished) remove_reports();
  // A killed process may have written it, and not lived to say so.
  return write_current_patch(saved_patch_);
}

void Recorder::remove_reports() {
  std::error_code ignored;
  for (const char* name : {kReportName, kPageName}) fs::remove(folder() / name, ignored);
  hold_room_for(saved_patch_);
}

void Recorder::start_clock(const Deadline& until) {
  clock_source_ = until;
  clock_started_ = until.now();
}

double Recorder::stop_clock() {
  spent_seconds_ = clock();
  clock_started_.reset();
  return spent_seconds_;
}

double Recorder::clock() const {
  return spent_seconds_ + (clock_started_ ? Seconds(clock_source_.now() - *clock_started_).count() : 0);
}

Result<> Recorder::append(const Event& event, const std::string& time, double seconds) {
  std::string copy;
  SMITH_TRY(journal_.append(event, time, seconds, [&](Json& line) {
    if (signs_) signature_.sign(line);
    if (destination_.on_line) copy = to_text(line);
  }));
  has_begun_ = true;
  if (destination_.on_line) destination_.on_line(copy);
  return {};
}

Result<> Recorder::record(const Event& unmasked) {
  const Event event = mask_.event(unmasked);
  const bool announces = std::holds_alternative<event::RequestSent>(event) ||
                         std::holds_alternative<event::CodeStarted>(event) ||
                         std::holds_alternative<event::ToolCalled>(event);
  if (Result<> admitted = observer_->admit(event); !admitted && announces) return admitted;
  const std::string time = journal::timestamp();
  const double seconds = clock();
  Result<> written = append(event, time, seconds);
  if (destination_.on_line && !written && !announces) destination_.on_line(journal::line_of(event, time, seconds));
  // The journal reaches the disk while the model works, which costs the run no time.
  if (written && std::holds_alternative<event::RequestSent>(event)) written = sync_journal();
  // What has happened belongs in the report even so. What was only announced will now not be done.
  if (written || !announces) {
    state_.apply(event, time, seconds);
    observer_->on_event(event, state_);
  }
  return written;
}

void Recorder::record_copy(const Event& event, const std::string& time) {
  state_.apply(event, time, clock());
  // The report has the attempt even if the journal has failed, which the run's last event then reports.
  ignore(append(event, time, clock()));
}

Result<> Recorder::start_attempts(const event::AttemptsStarted& started) {
  SMITH_TRY(record(started));
  saved_patch_.clear();
  return write_current_patch(saved_patch_);
}

Result<> Recorder::save_patch(const std::string& patch) {
  if (patch == saved_patch_) return {};
  const std::string file = fmt::format("patches/{}.diff", state_.patches + 1);
  SMITH_TRY(make_private_folders(folder() / "patches"));
  SMITH_TRY(write_private_file(folder() / file, patch));
  hold_room_for(patch);
  // After a power cut, the journal must not name a patch that is empty or missing.
  for (const fs::path& path : {folder() / file, folder() / "patches"}) SMITH_TRY(journal::sync_to_disk(path));
  SMITH_TRY(write_current_patch(patch));
  saved_patch_ = patch;
  return record(event::PatchSaved{file});
}

Result<> Recorder::write_current_patch(const std::string& patch) const {
  if (!patch.empty()) return write_private_file(folder() / kPatchName, patch);
  std::error_code ignored;
  fs::remove(folder() / kPatchName, ignored);
  return {};
}

std::optional<fs::path> Recorder::patch_file() const {
  return saved_patch_.empty() ? std::nullopt : std::optional(folder() / kPatchName);
}

Result<> Recorder::write_own_report() {
  const fs::path path = folder() / kReportName;
  const auto write_plainly = [&](const std::string& text) { return write_private_file(path, text); };
  const Result<> written = write_what_fits(state_, [&](const std::string& text) {
    return write_plainly(text) ? Result<>() : report_room_.write_as(path, text, folder() / journal::kFileName);
  });
  report_room_.release();
  // A file system that copies on write cannot use the room that was held until it is given back.
  return written ? written : write_what_fits(state_, write_plainly);
}

Result<> Recorder::write_report_copy() const {
  const fs::path& path = destination_.output;
  if (std::error_code ignored; !fs::is_fifo(path, ignored))
    return write_what_fits(state_, [&](const std::string& text) { return write_private_output(path, text); });
  // These calls do not block, so that an interruption can end the wait for the pipe's reader.
  const auto open_pipe = [&] { return Fd(::open(path.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC)); };
  Fd pipe = open_pipe();
  for (; !pipe && errno == ENXIO; pipe = open_pipe())
    SMITH_TRY(clock_source_.sleep(Seconds(0.05)).context(path.string()));
  if (!pipe) return fail_errno("cannot write {}", path.string());
  const Deadline patience = clock_source_.cancelled() ? Deadline::after(Seconds(0.5)) : clock_source_;
  return write_all(pipe.get(), to_pretty_text(report::report_json(state_)) + "\n", patience).context(path.string());
}

Result<fs::path> Recorder::finish(const event::RunFinished& finished) {
  if (const Result<> noted = record(finished); !noted && finished.outcome.error != noted.error().message)
    ignore(record(event::Warning{noted.error().message}));
  Result<fs::path> report = write_reports();
  ignore(journal_sync_.start({folder() / journal::kFileName, folder() / kPatchName, folder() / kReportName, folder()}));
  return report;
}

Result<fs::path> Recorder::write_reports() {
  state_.shorten_tool_calls();
  Result<fs::path> place = write_json_reports();
  // Last, so that on a full disk it takes no room from those. `smith report` can make it again.
  const fs::path page = folder() / kPageName;
  std::error_code ignored;
  if (!place || fs::equivalent(page, destination_.output, ignored)) return place;
  if (const Result<> written = write_private_file(page, report::to_html(report::run_page(state_))); !written)
    warn_observer(written.error());
  return place;
}

Result<fs::path> Recorder::write_json_reports() {
  const fs::path own = folder() / kReportName;
  const Result<> written = write_own_report();
  if (destination_.output.empty()) return written ? Result<fs::path>(own) : fail(written.error());

  if (!written) warn_observer(written.error());
  const Result<> copied = write_report_copy();
  if (copied) return destination_.output;
  return fail(Cause::system, "{}{}", copied.error().message, written ? "; the report is at " + own.string() : "");
}

void Recorder::discard() {
  std::error_code ignored;
  fs::remove(folder() / journal::kFileName, ignored);
  // A conversation saves what its set-up changed before anything is said.
  if (state_.patches > 0 || state_.started.is_conversation) {
    for (const char* name : {kPatchName, "patches", "bases"}) fs::remove_all(folder() / name, ignored);
  }
  if (made_folder_) fs::remove(folder(), ignored);
}

}  // namespace smith::session
