#include "images/cache.h"

#include "base/environment.h"
#include "base/text.h"

namespace smith::images {

Result<Lease> Cache::lease(const std::string& reference, const Progress&, const Deadline&) const {
  return fail(Cause::system, "cannot pull {}: pulling is not built yet", reference);
}

bool Cache::has(const std::string&) const { return false; }

Result<> require_pull_programs() {
  std::vector<std::string> missing;
  for (const char* name : {"skopeo", "umoci"}) {
    if (!find_program(name)) missing.emplace_back(name);
  }
  if (missing.empty()) return {};
  return fail(Cause::system, "pulling an image needs {}. Run: sudo apt install {}", join(missing, " and "),
              join(missing, " "));
}

}  // namespace smith::images
