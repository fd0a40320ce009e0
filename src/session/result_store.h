#pragma once

#include <optional>
#include <string>

#include "base/files.h"
#include "journal/secret_mask.h"
#include "protocol/event.h"
#include "sandbox/toolbox.h"

namespace smith::session {

/// Keeps the whole values of tool results, so that a resumed run can rebuild the variables that held them. A small one
/// goes in the journal. A large one goes in a file of the run's folder, and equal ones share a file.
class ResultStore {
 public:
  static constexpr const char* kFolderName = "results";

  /// With no folder, large values are not kept.
  ResultStore() = default;
  ResultStore(fs::path run_folder, journal::SecretMask mask)
      : run_folder_(std::move(run_folder)), mask_(std::move(mask)) {}

  [[nodiscard]] const journal::SecretMask& mask() const { return mask_; }

  /// The event for a reply. A field that holds a secret is not kept.
  event::ToolReturned store(const ToolReply& reply, double seconds);
  /// The reply again. If its values were not kept it is an error, and never a shorter reply.
  [[nodiscard]] ToolReply load(const event::ToolReturned& returned) const;

 private:
  [[nodiscard]] std::string without_secrets(const std::string& fields) const;
  void write(const fs::path& path, std::string_view fields);

  fs::path run_folder_;
  journal::SecretMask mask_;
  std::optional<uintmax_t> stored_bytes_;
};

}  // namespace smith::session
