#pragma once

#include <string>
#include <vector>

#include "base/files.h"

namespace smith::tools {

/// Translates between the paths that the model knows, such as /testbed, and their real locations. The two
/// differ where a jail has no mounts of its own.
///
/// The place shown as /tmp is never translated in text: source code names /tmp too, and commands write source code.
/// Commands reach it through $TMPDIR.
class PathMap {
 public:
  struct Place {
    std::string shown;
    std::string real;
  };

  /// The first place is the repository. The longest match wins, and among equals the first.
  explicit PathMap(std::vector<Place> places) : places_(std::move(places)) {}

  [[nodiscard]] fs::path root() const { return places_.front().real; }
  /// The real location of a path that the model gave. A relative one starts at the repository. It may start with
  /// $TMPDIR.
  [[nodiscard]] fs::path resolve(const std::string& path) const;
  /// A real path as the model knows it. A relative one starts at the repository.
  [[nodiscard]] std::string show(const fs::path& path) const;
  /// The real location of what the model sees as /tmp.
  [[nodiscard]] std::string scratch() const;

  /// Every path in a command, or in a program's output, translated.
  [[nodiscard]] std::string to_real(std::string_view text) const;
  [[nodiscard]] std::string to_shown(std::string_view text) const;
  /// How much of a program's output can be translated now. The rest may be the start of a path that must be.
  [[nodiscard]] size_t translatable_size(std::string_view text) const;
  /// Whether the path that the model knows for the repository also exists, so that no translation is needed to use it.
  [[nodiscard]] bool has_real_mounts() const;

 private:
  [[nodiscard]] std::string translate(std::string_view text, std::string Place::* from, std::string Place::* to) const;

  std::vector<Place> places_;
};

}  // namespace smith::tools
