#pragma once

#include <optional>
#include <string>

#include "base/fd.h"
#include "base/files.h"
#include "contract/event.h"
#include "journal/journal.h"
#include "report/report.h"

namespace smith::run {

/// Where a run's files go.
struct Destination {
  fs::path folder;  ///< By default a new one among the user's runs.
  fs::path output;  ///< If set, it gets a copy of the report.
};

/// Owns a run's folder. It passes each event to the journal, the report and a view.
class Recorder : public EventSink {
 public:
  /// Finds out now, before anything is spent, whether the destination can be written. `view` must outlive it.
  static Result<Recorder> open(const Destination& destination, const std::string& task_id, EventSink& view);

  Result<> record(const Event& event) override;
  void stream(std::string_view text) override { view_->stream(text); }

  /// Keeps the workspace's changes as patch.diff, and as a numbered file that the journal names.
  Result<> save_patch(const std::string& patch);

  /// Records the last event and writes the report, even if the journal has failed. Gives the report's place.
  Result<fs::path> finish(const event::RunFinished& finished);

  /// Removes the traces of a run that never began.
  void discard();

  [[nodiscard]] const fs::path& folder() const { return destination_.folder; }
  /// Nothing if there are no changes.
  [[nodiscard]] std::optional<fs::path> patch_file() const;

 private:
  Recorder(Destination destination, bool made_folder, journal::Writer journal, EventSink& view);
  Result<> write_report(const fs::path& path) const;

  Destination destination_;
  bool made_folder_;
  journal::Writer journal_;
  EventSink* view_;
  report::Report report_;
  Fd spare_room_;  ///< A nameless file, which holds disk space for the report.
  std::string saved_patch_;
  int patches_ = 0;
};

}  // namespace smith::run
