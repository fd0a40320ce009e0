#pragma once

#include <functional>
#include <optional>

#include "base/deadline.h"
#include "base/progress.h"
#include "workspace/images/manifest.h"
#include "workspace/images/reference.h"

namespace smith::images {

/// Gets one image with skopeo, under the user's login. It waits out a rate limit, and tries again after a broken
/// connection. Its arguments must outlive it.
class Skopeo {
 public:
  /// It writes in `scratch` alone.
  Skopeo(const Reference& reference, fs::path scratch, const Progress& progress, const Deadline& deadline,
         std::function<void()> on_rate_limit);

  [[nodiscard]] Layout layout() const { return Layout(scratch_ / "layout"); }

  /// Asks the registry which layers the image has, and fails if this machine cannot run it. `copy` then gets exactly
  /// that image, even if its tag moves. Empty for a format too old to say.
  Result<std::optional<Manifest>> inspect();

  /// Copies the image to `layout`, but for `unwanted` layers, and those that an earlier call has left there.
  /// `wanted_bytes` is for the progress, and 0 where it is not known.
  Result<> copy(std::span<const Blob> unwanted, uint64_t wanted_bytes) const;

 private:
  Result<std::string> run(std::vector<std::string> arguments, const std::function<uint64_t()>& arrived) const;

  const Reference& reference_;
  std::string source_;
  fs::path scratch_;
  const Progress& progress_;
  const Deadline& deadline_;
  std::function<void()> on_rate_limit_;
};

}  // namespace smith::images
