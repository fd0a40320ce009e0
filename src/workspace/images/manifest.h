#pragma once

#include <span>
#include <string>
#include <vector>

#include "schema/fields.h"
#include "schema/json.h"

/// What an image says about itself, in OCI's format or Docker's.
namespace smith::images {

inline constexpr size_t kMaxManifestBytes = 4 << 20;

struct Blob {
  std::string media_type;
  std::string digest;
  uint64_t size = 0;

  static constexpr auto fields() {
    return std::tuple{schema::optional("mediaType", &Blob::media_type), schema::required("digest", &Blob::digest),
                      schema::required("size", &Blob::size).between(0, 1e13)};
  }
};

struct Manifest {
  Blob config;
  std::vector<Blob> layers;

  static constexpr auto fields() {
    return std::tuple{schema::required("config", &Manifest::config), schema::required("layers", &Manifest::layers)};
  }
};

/// Each digest in the result is well formed, and so safe in a path.
Result<Manifest> read_manifest(const Json& json);

/// The digest of this machine's image in a list of images for several kinds of machine.
Result<std::string> choose_platform(const Json& index);

/// Fails unless this machine can run the image of that configuration.
Result<> check_platform(const Json& config);

/// This machine's, as images name it: "amd64".
std::string host_architecture();

/// A run of layers that is unpacked in one go, on top of the stage before it.
struct Stage {
  std::string id;  ///< In hex. It stands for every layer up to the stage's last.
  size_t first_layer = 0;
  size_t end_layer = 0;
};

/// A stage ends after each large layer but the last, so images that start with the same layers have the same first
/// stages. Small layers get none of their own, because each stage costs a copy of all the folders.
std::vector<Stage> cut_into_stages(std::span<const Blob> layers);

/// A folder in the OCI layout.
class Layout {
 public:
  explicit Layout(fs::path folder) : folder_(std::move(folder)) {}

  [[nodiscard]] const fs::path& folder() const { return folder_; }
  [[nodiscard]] fs::path path_of(const Blob& blob) const;
  /// Of its one image.
  [[nodiscard]] Result<Manifest> manifest() const;
  [[nodiscard]] Result<Json> read(const Blob& blob) const;
  /// Makes its one image that of `layers` alone, with the tag "part". `diff_ids` are their digests once unpacked.
  Result<> narrow_to(std::span<const Blob> layers, std::span<const std::string> diff_ids) const;

 private:
  Result<Blob> add(std::string_view kind, const Json& content) const;
  fs::path folder_;
};

}  // namespace smith::images
