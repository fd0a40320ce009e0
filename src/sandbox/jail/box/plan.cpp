#include "sandbox/jail/box/plan.h"

#include <algorithm>
#include <set>

#include "base/text.h"

namespace smith::jail {
namespace {

std::string locate_in_variable(const Places& places, const std::string& variable) {
  const size_t value = variable.find('=') + 1;
  std::vector<std::string> items;
  for (const std::string_view item : split(std::string_view(variable).substr(value), ':')) {
    items.push_back(locate(places, std::string(item)));
  }
  return variable.substr(0, value) + join(items, ":");
}

/// The paths of the host that `mount` would show, were they not hidden.
std::vector<fs::path> holes_in(const Mount& mount, const std::vector<Mount>& mounts) {
  std::vector<fs::path> holes;
  for (const Mount& other : mounts) {
    if (other.access != Access::hidden || other.target == mount.target || !is_within(other.target, mount.target))
      continue;
    holes.push_back(mount.source / fs::path(other.target).lexically_relative(mount.target));
  }
  return holes;
}

/// Landlock has no rule that denies, so a folder that holds a hidden path is granted entry by entry.
void grant_around(const fs::path& path, const std::vector<fs::path>& holes, Plan& plan) {
  if (std::ranges::none_of(holes, [&](const fs::path& hole) { return is_within(hole, path); })) {
    plan.readable.push_back(path);
    return;
  }
  if (std::ranges::count(holes, path) > 0) return;
  plan.listable.push_back(path);
  std::error_code error;
  for (fs::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
    // A rule for a link would grant what it names.
    if (std::error_code ignored; !entry->is_symlink(ignored)) grant_around(entry->path(), holes, plan);
  }
}

}  // namespace

std::vector<std::string> devices_of(const Policy& policy) {
  std::vector<std::string> devices{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"};
  // A jail has a session of its own, so this can only be a terminal that a command has made.
  if (policy.profile == Profile::commands) devices.emplace_back("/dev/tty");
  return devices;
}

std::vector<Mount> all_mounts(const Policy& policy) {
  std::vector<Mount> mounts{{Access::scratch, "", "/dev/shm"}};
  if (policy.root.empty()) mounts.push_back({Access::scratch, "", "/tmp"});
  // The helpers lie beside our own executable. In a fork server that is Python, so its policy names their folder.
  if (std::ranges::count(policy.mounts, kHelperPath, &Mount::target) == 0) {
    std::error_code error;
    mounts.insert(mounts.begin(), {Access::read, fs::read_symlink("/proc/self/exe", error).parent_path(), kHelperPath});
  }
  for (const std::string& device : devices_of(policy)) mounts.push_back({Access::read, device, device});
  mounts.insert(mounts.end(), policy.mounts.begin(), policy.mounts.end());
  return mounts;
}

void plan_for_namespaces(Plan& plan) {
  plan.walls.tier = Tier::namespaces;
  plan.readable = {"/"};
  plan.writable = {"/dev/pts"};
  if (plan.is_root()) plan.writable = plan.on_disk = {"/"};
  std::set<std::string> counted;  // A workspace may be mounted twice.
  for (const Mount& mount : all_mounts(plan.policy)) {
    if (mount.access != Access::read && mount.access != Access::hidden) plan.writable.push_back(mount.target);
    if (mount.access == Access::write && counted.insert(mount.source).second) plan.on_disk.push_back(mount.target);
  }
}

void plan_for_container(Plan& plan) {
  plan.walls.tier = Tier::container;
  plan.writable = {"/"};
  plan.on_disk = {"/", kTestbed};
}

Result<> plan_for_landlock(Plan& plan, const fs::path& store) {
  plan.walls.tier = Tier::landlock;
  plan.readable = {"/etc/passwd", "/etc/group"};
  if (!plan.is_interpreter())
    plan.readable.insert(plan.readable.end(),
                         {"/proc/cpuinfo", "/proc/loadavg", "/proc/meminfo", "/proc/stat", "/proc/uptime"});
  plan.writable = {store};
  const std::vector<Mount> mounts = all_mounts(plan.policy);
  for (const Mount& mount : mounts) {
    std::error_code error;
    if (mount.access == Access::hidden) continue;
    std::string place = mount.source;
    if (mount.access == Access::scratch) {
      place = store / fs::path(mount.target).relative_path();
      SMITH_TRY(make_folders(place));
    } else if (mount.access == Access::write) {
      place = fs::canonical(mount.source, error);
      if (error) return fail(Cause::system, "cannot open {}: {}", mount.source, error.message());
      if (std::ranges::count(plan.writable, place) == 0) plan.writable.push_back(place);
    } else {
      grant_around(place, holes_in(mount, mounts), plan);
    }
    // A program may build this path from a scratch folder's real place, so a link there leads to the mount's source.
    if (const fs::path expected = locate(plan.places, mount.target);
        mount.access == Access::read && is_within(expected, store)) {
      SMITH_TRY(make_folders(expected.parent_path()));
      fs::create_symlink(place, expected, error);
    }
    // A folder that stays where it is needs an entry only if one around it moves, as /tmp does.
    if (locate(plan.places, mount.target) != place) plan.places[mount.target] = place;
  }
  plan.on_disk = plan.writable;

  Program& program = plan.program;
  for (std::string& argument : program.argv) argument = locate(plan.places, argument);
  for (std::string& variable : program.environment) variable = locate_in_variable(plan.places, variable);
  program.folder = locate(plan.places, program.folder);
  if (std::ranges::none_of(program.environment, [](const std::string& set) { return set.starts_with("TMPDIR="); })) {
    program.environment.push_back("TMPDIR=" + locate(plan.places, "/tmp"));
  }
  return {};
}

}  // namespace smith::jail
