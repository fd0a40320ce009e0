#pragma once

#include <string>

#include "base/files.h"
#include "schema/json.h"

namespace smith::journal {

/// Tells the user's own journals from those that someone else made or changed.
///
/// Each line that we write has a `signature`: an HMAC of that line, of all lines before it, and of the patches that
/// they name. Its key is in the user's state folder. So a journal stays the user's when it is moved, copied or cut
/// short, and nobody without the key can change it or add to it.
class JournalSignature {
 public:
  /// For the journal of the run in `folder`, from its first line on.
  explicit JournalSignature(fs::path folder) : folder_(std::move(folder)) {}

  /// Takes in the next line that was read.
  void read(const Json& line);
  /// Whether this user signed the last line that was read, which covers all earlier lines too. A run in the user's
  /// state folder also counts as their own.
  [[nodiscard]] bool is_own() const;

  /// Signs the next line to be written. If no key can be stored, as in a read-only home, the line stays unsigned.
  void sign(Json& line);

 private:
  void add_to_digest(const Json& unsigned_line);

  fs::path folder_;
  std::string digest_;  ///< The digest of all lines so far.
  std::string stated_;  ///< The signature of the last line that was read.
  std::string key_;
};

/// Whether `folder` is one of the runs in the user's state folder. A link from there to another place does not count.
bool is_kept_run(const fs::path& folder);

}  // namespace smith::journal
