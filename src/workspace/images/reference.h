#pragma once

#include <string>

#include "base/files.h"

namespace smith::images {

/// Where an image comes from.
struct Reference {
  /// For people, and the cache's key: one spelling for all that mean the same, such as "python:latest" for
  /// "docker://docker.io/library/python".
  std::string name;
  std::string source;  ///< For skopeo.
  /// Such as "docker.io" and "docker.io/library/python". Empty where the image is not in a registry.
  std::string registry;
  std::string repository;
  /// The name under which Docker or Podman would hold it. Empty for a file.
  std::string engine_name;
  fs::path file;  ///< The archive or folder that holds it, if one does.

  /// Whether the registry is on this machine. Like Docker, we then ask for no certificate.
  [[nodiscard]] bool is_on_loopback() const;
};

/// Malformed text is an input error.
Result<Reference> parse_reference(std::string_view text);

}  // namespace smith::images
