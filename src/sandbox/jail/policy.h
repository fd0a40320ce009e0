#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "schema/fields.h"

namespace smith::jail {

/// Where our helper programs appear in every jail.
inline constexpr const char* kHelperPath = "/.smith";
/// Where a repository appears in every jail.
inline constexpr const char* kTestbed = "/testbed";
/// The /etc/hosts of a jail with a network of its own.
inline constexpr const char* kHostsText = "127.0.0.1 localhost sandbox\n::1 localhost\n";
/// The subfolder of a `SharedTree` or an `Overlay` that jails work in.
inline constexpr const char* kTreeName = "tree";
inline constexpr size_t kMaxPorts = 16;

enum class Access {
  read,           ///< A folder or file of the host, read-only.
  write,          ///< A folder of the host that writes really reach. Only for one that we made.
  copy_on_write,  ///< A folder of the host; writes stay in the jail's memory. Read-only where the kernel refuses.
  scratch,        ///< An empty, private folder. It has no source.
  hidden,         ///< Covers a path that another mount shows. It has no source, and needs the namespaces tier.
};
constexpr auto names_of(Access /*access*/) {
  return schema::names("read", "write", "copy_on_write", "scratch", "hidden");
}

/// One thing that a jail shows. Order does not matter: an outer target is mounted before an inner one. A source that
/// does not exist is skipped, unless it is to be written.
struct Mount {
  Access access = Access::read;
  std::string source;
  std::string target;

  static constexpr auto fields() {
    return std::tuple{schema::required("access", &Mount::access), schema::required("source", &Mount::source),
                      schema::required("target", &Mount::target)};
  }
};

/// Which system calls the jail allows.
enum class Profile {
  interpreter,  ///< One Python process and its checkpoint. Memory past the limit fails to allocate.
  commands,     ///< Shells, compilers and test suites. Memory past the limit is a kill.
};
constexpr auto names_of(Profile /*profile*/) { return schema::names("interpreter", "commands"); }

struct Resources {
  int64_t memory_mb = 512;
  int64_t processes = 64;    ///< Threads count too.
  int64_t scratch_mb = 128;  ///< All scratch and copy-on-write folders together, and the largest file anywhere.

  static constexpr auto fields() {
    return std::tuple{schema::required("memory_mb", &Resources::memory_mb),
                      schema::required("processes", &Resources::processes),
                      schema::required("scratch_mb", &Resources::scratch_mb)};
  }
};

/// What a jailed program may see and use. All else is denied. Beyond `mounts`, each jail has the harmless devices,
/// our helpers, and scratch folders at /tmp and /dev/shm.
struct Policy {
  Profile profile = Profile::interpreter;
  std::vector<Mount> mounts;
  Resources resources;
  std::vector<std::string> disabled_walls;  ///< Of "namespaces", "landlock" and "cgroup". Other names are skipped.
  /// If false, an interpreter is its jail's first process. Then `Jail::kill_all_but` finds no survivor, and the kernel
  /// drops any signal that the program has no handler for.
  bool init = true;
  /// How many paused processes `Jail::keep` may hold. They do not count against `Resources::processes`.
  int64_t kept_processes = 0;

  // A jail that sets any of the next three fails to start without the namespaces tier.
  /// A folder that we made, to be the whole writable root. The program is root there, with power over files only.
  /// What it holds is not trusted, but /dev, /proc and each mount's target must not be links.
  /// It is "/" for the container of `SharedTree::contain`.
  std::string root;
  bool network = false;    ///< The host's own, in place of a private loopback.
  std::vector<int> ports;  ///< TCP ports of the private loopback that lead to the same ports of the host's.

  static constexpr auto fields() {
    return std::tuple{schema::required("profile", &Policy::profile),
                      schema::required("mounts", &Policy::mounts),
                      schema::required("resources", &Policy::resources),
                      schema::required("disabled_walls", &Policy::disabled_walls),
                      schema::required("root", &Policy::root),
                      schema::required("network", &Policy::network),
                      schema::required("ports", &Policy::ports),
                      schema::required("init", &Policy::init),
                      schema::required("kept_processes", &Policy::kept_processes)};
  }
};

/// The memory that the processes which `Jail::keep` holds may take together.
int64_t kept_memory_limit_mb(const Policy& policy);
/// The memory use at which a jail is killed. It leaves room for those, for scratch files, which lie in memory, and for
/// an interpreter's checkpoint, which can grow to a whole second copy.
int64_t hard_memory_limit_mb(const Policy& policy);
/// The number of processes and threads that a jail may have, with those that are kept.
inline int64_t hard_process_limit(const Policy& policy) { return policy.resources.processes + policy.kept_processes; }

/// The host's programs and libraries, and the few files of /etc that they need. They hold no secret and no user data.
inline constexpr std::array kSystemPaths{
    "/usr",          "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc/alternatives", "/etc/ld.so.cache",
    "/etc/localtime"};
/// Read-only mounts of `kSystemPaths`.
std::vector<Mount> system_mounts();

/// A file or a folder that is mounted at a second place.
struct Bind {
  std::string source;
  std::string target;

  static constexpr auto fields() {
    return std::tuple{schema::required("source", &Bind::source), schema::required("target", &Bind::target)};
  }
};

/// A copy-on-write view, which only jails can see.
struct Overlay {
  /// Where its parts lie: the folder of a `SharedTree`, or one below that. Whatever is already in `upper`, whiteouts
  /// too, is part of the view.
  std::string folder;
  std::vector<std::string> lowers;  ///< The first covers the others.
  bool optional = false;            ///< The tree can do without it.
  /// Bind mounts from this view into that of an earlier overlay. One is skipped unless its source and its target are
  /// both folders or both plain files.
  std::vector<Bind> binds;

  [[nodiscard]] std::string upper() const { return folder + "/upper"; }
  [[nodiscard]] std::string view() const { return folder + "/" + kTreeName; }

  static constexpr auto fields() {
    return std::tuple{schema::required("folder", &Overlay::folder), schema::required("lowers", &Overlay::lowers),
                      schema::required("optional", &Overlay::optional), schema::required("binds", &Overlay::binds)};
  }
};

/// What to run, in the jail's own paths.
struct Program {
  std::vector<std::string> argv;         ///< The first word is an absolute path.
  std::vector<std::string> environment;  ///< NAME=value. Nothing else is inherited.
  std::string folder = "/tmp";

  static constexpr auto fields() {
    return std::tuple{schema::required("argv", &Program::argv), schema::required("environment", &Program::environment),
                      schema::required("folder", &Program::folder)};
  }
};

enum class Tier {
  namespaces,  ///< A root, process table and network of its own, with Landlock and seccomp inside.
  landlock,    ///< Landlock and seccomp alone: no sockets at all, and mounts lie at their paths on the host.
  container,   ///< An engine's container of an image, with seccomp inside.
};
constexpr auto names_of(Tier /*tier*/) { return schema::names("namespaces", "landlock", "container"); }

/// The walls that really stand around a program.
struct Walls {
  Tier tier = Tier::namespaces;
  std::vector<std::string> active;
  std::map<std::string, std::string> missing;  ///< Each with the reason.

  static constexpr auto fields() {
    return std::tuple{schema::required("tier", &Walls::tier), schema::required("active", &Walls::active),
                      schema::required("missing", &Walls::missing)};
  }
};

/// Where each mount's target really lies, for those that lie elsewhere. It is empty in the namespaces tier.
using Places = std::map<std::string, std::string>;

/// Where `path` really lies: its longest prefix that is a key of `places` is replaced.
std::string locate(const Places& places, const std::string& path);

}  // namespace smith::jail
