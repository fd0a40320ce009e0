#include "benchmarks/swebench/image.h"

#include "base/text.h"
#include "workspace/view/image_support.h"

namespace smith::swebench {
namespace {

/// The architecture in an official image's name, which is known without pulling it.
std::string architecture_in(std::string_view image) {
  for (const char* architecture : {"x86_64", "arm64"}) {
    if (contains(image, fmt::format("sweb.eval.{}.", architecture))) return architecture;
  }
  return "";
}

}  // namespace

Result<> require_runnable(const std::string& image, const ImageSource& source, const sandbox::Setup& setup,
                          const Deadline& deadline) {
  SMITH_TRY(workspace::require_image_support(architecture_in(image), setup.container, deadline));
  if (!setup.container.empty() || source.cache.has(image)) return {};
  return images::require_pull_programs();
}

Result<HeldImage> hold_image(const std::string& image, const ImageSource& source, const sandbox::Setup& setup,
                             const Deadline& deadline) {
  SMITH_TRY(require_runnable(image, source, setup, deadline));
  HeldImage held{.options = {.disabled_walls = setup.config.disabled_walls,
                             .container = setup.container,
                             .image = workspace::Image{.name = image}}};
  // With no network, pip would spend its retries, and then fail to fetch the build tools that the image already has.
  // To pip, that variable's 0 means no isolation. Where a tool is missing, pip must leave the image's install alone:
  // without setuptools_scm, say, it would put version 0.0.0 in its place.
  held.options.variables = {
      {"PIP_NO_INDEX", "1"}, {"PIP_NO_BUILD_ISOLATION", "0"}, {"PIP_CHECK_BUILD_DEPENDENCIES", "1"}};
  if (!setup.container.empty()) return held;
  held.lease = SMITH_TRY(source.cache.lease(image, source.progress, deadline));
  held.options.image->root = held.lease->root;
  held.options.image->environment = held.lease->environment;
  return held;
}

}  // namespace smith::swebench
