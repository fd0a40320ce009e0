#include "sandbox/jail/policy.h"

namespace smith::jail {

int64_t kept_memory_limit_mb(const Policy& policy) {
  return policy.kept_processes > 0 ? 2 * policy.resources.memory_mb : 0;
}

int64_t hard_memory_limit_mb(const Policy& policy) {
  const int64_t running = policy.resources.memory_mb * (policy.profile == Profile::interpreter ? 2 : 1);
  return running + kept_memory_limit_mb(policy) + policy.resources.scratch_mb;
}

std::vector<Mount> system_mounts() {
  std::vector<Mount> mounts;
  for (const char* path : kSystemPaths) mounts.push_back({Access::read, path, path});
  return mounts;
}

std::string locate(const Places& places, const std::string& path) {
  // Of the keys that are prefixes of one path, the longest sorts last.
  for (auto place = places.rbegin(); place != places.rend(); ++place) {
    const std::string& target = place->first;
    if (path.starts_with(target) && (path.size() == target.size() || path[target.size()] == '/')) {
      return place->second + path.substr(target.size());
    }
  }
  return path;
}

}  // namespace smith::jail
