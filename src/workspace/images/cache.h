#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/deadline.h"
#include "base/files.h"
#include "base/progress.h"

namespace smith::images {

/// An unpacked image. No process removes it from the cache while a copy of its lease lives.
struct Lease {
  std::string reference;  ///< As it was asked for.
  std::string id;         ///< "sha256:" and the digest of its configuration, as Docker names an image.
  /// The image's root folder: never write to it. Whoever pulled the image owns all its files, and can read them all.
  /// It holds no device.
  fs::path root;
  std::vector<std::string> environment;  ///< The image's own, as NAME=value.
  std::string working_folder;            ///< May be empty.
  std::shared_ptr<const void> hold;
};

struct Listed {
  std::string name;
  uint64_t own_bytes = 0;     ///< What removing it would free.
  uint64_t shared_bytes = 0;  ///< What it has in common with others.
  double used_at = 0;         ///< In seconds since 1970.
  bool is_in_use = false;
};

/// The images on this machine. Any number of threads and processes may use one folder, and may be killed at any time.
///
/// A reference is a name as Docker takes it ("swebench/sweb.eval.x86_64.x:latest", "127.0.0.1:5000/x"), or any of
/// skopeo's ("docker://...", "oci:DIR:TAG", "docker-archive:FILE", "docker-daemon:NAME:TAG").
class Cache {
 public:
  /// Touches nothing. The command line gets one from `cli::image_cache`, which reads the user's settings.
  Cache(fs::path folder, uint64_t max_bytes) : folder_(std::move(folder)), max_bytes_(max_bytes) {}

  /// The image, pulled and unpacked first unless it is here. One that is here needs no network, no other program and
  /// no right to write. A pull can take many minutes, so call this before a task's clock starts. To stay within the
  /// limit, it removes the images that were used longest ago and are not leased.
  ///
  /// A malformed reference is an input error. Any other failure is the system's.
  Result<Lease> lease(const std::string& reference, const Progress& progress, const Deadline& deadline) const;

  /// Whether `lease` would have nothing to pull.
  [[nodiscard]] bool has(const std::string& reference) const;

  /// Fails where the folder is another user's, or a newer smith's.
  [[nodiscard]] Result<> check() const;
  [[nodiscard]] Result<std::vector<Listed>> list() const;
  /// The size of the whole cache.
  [[nodiscard]] uint64_t bytes() const;
  /// Removes an image, if it is here. Gives false, and leaves it, where it is in use.
  Result<bool> remove(const std::string& reference) const;
  /// Removes what interrupted pulls have left, and then images until the limit holds. Gives the bytes of the former.
  Result<uint64_t> tidy(const Progress& progress) const;

  [[nodiscard]] const fs::path& folder() const { return folder_; }
  [[nodiscard]] uint64_t max_bytes() const { return max_bytes_; }

 private:
  fs::path folder_;
  uint64_t max_bytes_;
};

/// Fails, with the command that mends it, unless the programs that a pull needs are here.
Result<> require_pull_programs();

}  // namespace smith::images
