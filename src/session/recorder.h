#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/files.h"
#include "journal/disk_sync.h"
#include "journal/journal.h"
#include "journal/reserved_file.h"
#include "journal/secret_mask.h"
#include "journal/signature.h"
#include "protocol/event.h"
#include "session/observer.h"

namespace smith::session {

/// Where a run's files go.
struct Destination {
  fs::path folder;  ///< By default a new one among the user's runs.
  fs::path output;  ///< If set, it gets a copy of the report.
  /// If set, it gets a copy of each new line of the journal, without the newline.
  std::function<void(std::string_view line)> on_line;
};

/// Owns a run's folder. It passes each event to the journal, applies it to the state, and shows it to an observer.
class Recorder : public EventSink {
 public:
  /// Finds out now, before anything is spent, whether the destination can be written. `observer` must outlive it.
  static Result<Recorder> open(const Destination& destination, const std::string& task_id, Observer& observer,
                               bool resumes = false);

  /// Reads what the journal already has, if anything, and goes on from there. The observer gets none of it.
  Result<> read_journal();
  /// Records that the run goes on, and takes away the reports of its earlier end.
  Result<> resume(event::RunResumed resumed);

  /// Each new event is masked before the journal, the state or the observer gets it. So no secret reaches the model
  /// either.
  void mask_with(journal::SecretMask mask) { mask_ = std::move(mask); }
  void mask_secrets_of(const std::string& command) { mask_.add_secrets_of(command); }
  [[nodiscard]] const journal::SecretMask& mask() const { return mask_; }

  /// The budget's clock, which goes by that of `until` while it runs.
  void start_clock(const Deadline& until);
  double stop_clock();
  /// While it is stopped.
  void set_clock(double seconds) { spent_seconds_ = seconds; }
  [[nodiscard]] double clock() const;

  Result<> record(const Event& unmasked) override;
  void stream(std::string_view text) override { observer_->on_text(text); }
  void stream_reasoning(std::string_view text) override { observer_->on_reasoning(text); }

  /// Records an event of the chosen attempt, with the time at which it happened. The observer does not get it.
  void record_copy(const Event& event, const std::string& time);
  /// Records that the attempts begin or go on, and takes away the patch of an earlier choice.
  Result<> start_attempts(const event::AttemptsStarted& started);

  /// Keeps the workspace's changes as patch.diff, and as a numbered file that the journal names.
  Result<> save_patch(const std::string& patch);

  /// Records the last event and writes the report, even if the journal has failed. Gives the report's place.
  Result<fs::path> finish(const event::RunFinished& finished);

  /// Writes the report of the events so far, and gives its place.
  Result<fs::path> write_reports();

  /// Takes away the reports of an end that no longer stands.
  void remove_reports();

  /// Removes the traces of a run that never began.
  void discard();

  [[nodiscard]] const agent::SessionState& state() const { return state_; }
  [[nodiscard]] const fs::path& folder() const { return destination_.folder; }
  /// Whether the journal has its first line.
  [[nodiscard]] bool has_begun() const { return has_begun_; }
  /// False while the state's grants are those of a journal that someone else made.
  [[nodiscard]] bool trusts_grants() const { return trusts_grants_; }
  [[nodiscard]] const std::string& saved_patch() const { return saved_patch_; }
  /// Nothing if there are no changes.
  [[nodiscard]] std::optional<fs::path> patch_file() const;

 private:
  Recorder(Destination destination, bool made_folder, journal::Writer journal, Observer& observer);
  Result<fs::path> write_json_reports();
  Result<> write_own_report();
  Result<> write_report_copy() const;
  void hold_room_for(const std::string& patch);
  Result<> sync_journal();
  /// Writes a signed line, and passes it to `Destination::on_line`.
  Result<> append(const Event& event, const std::string& time, double seconds);
  /// For what comes too late for the journal and the report.
  void warn_observer(const Error& error) { observer_->on_event(event::Warning{error.message}, state_); }
  Result<> write_current_patch(const std::string& patch) const;

  Destination destination_;
  bool made_folder_;
  journal::Writer journal_;
  journal::JournalSignature signature_;
  bool signs_ = true;  ///< False for a run that someone else made, until it gets the settings of this user.
  bool trusts_grants_ = true;
  journal::SecretMask mask_;
  Observer* observer_;
  agent::SessionState state_;
  journal::ReservedFile report_room_;
  journal::BackgroundSync journal_sync_;
  bool is_folder_synced_ = false;
  std::string saved_patch_;
  bool has_begun_ = false;
  double spent_seconds_ = 0;  ///< Before `clock_started_`.
  Deadline clock_source_;
  std::optional<Clock::time_point> clock_started_;
};

}  // namespace smith::session
