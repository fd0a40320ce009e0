#pragma once

#include <memory>
#include <optional>

#include "base/child.h"
#include "base/files.h"
#include "sandbox/jail/policy.h"
#include "sandbox/jail/tree_folder.h"

namespace smith::jail {

class Box;
class ForkServer;
struct BoxRequest;
struct ImageContainer;

/// A folder that several jails work in. It is removed when its owner goes, even if `smith` is killed.
class SharedTree {
 public:
  /// Mounts `overlays` in `folder`, which the tree takes over. It fails where the kernel refuses the namespaces or a
  /// mount that is not optional: fall back to `make_empty` and a copy. Unless one of them has `folder` itself, the tree
  /// is an ordinary folder.
  static Result<SharedTree> make(TreeFolder folder, std::vector<Overlay> overlays, const Deadline& deadline);
  /// An ordinary folder, which `smith` sees too.
  static Result<SharedTree> make_empty(TreeFolder folder, const Deadline& deadline);

  SharedTree(SharedTree&&) noexcept;
  SharedTree& operator=(SharedTree&&) noexcept;
  ~SharedTree();

  /// The source for an `Access::write` mount, in a jail that is launched with this tree.
  [[nodiscard]] const fs::path& path() const { return path_; }
  /// Why each optional overlay that is missing was refused, by its folder.
  [[nodiscard]] const std::map<std::string, std::string>& refused() const { return refused_; }

  /// Starts a container with this tree at /testbed, which lasts as long as the tree. From now on it is the jail of
  /// each program that is launched with this tree and with "/" as its `Policy::root`, whose mounts are then
  /// ignored.
  Result<> contain(const ImageContainer& container, const Deadline& deadline);

 private:
  friend class Jail;
  SharedTree();
  std::unique_ptr<Box> box_;
  std::unique_ptr<Box> container_;
  std::vector<Fd> namespaces_;
  std::map<std::string, std::string> refused_;
  fs::path path_;
  Fd lock_;  ///< Closed first: a network file system cannot remove a file that is open.
};

struct Launch {
  Policy policy;
  Program program;
  std::map<int, int> fds;            ///< From the program's numbers to ours. 0 to 2 default to /dev/null.
  const SharedTree* tree = nullptr;  ///< It must outlive the jail.
  std::string container;             ///< "docker" or "podman" to put one around the jail. Not with an overlay tree.
  /// If set, a fork server of `program`, which must outlive the jail. If it fails, `program` is started as usual.
  const ForkServer* fork_server = nullptr;
};

/// A program behind the strongest walls that this host allows. It ends, with all that it started, when this object
/// or `smith` does. One thread uses it.
class Jail {
 public:
  /// Fails if the program cannot be started, or if no kernel wall can be had. In the landlock tier, each argument,
  /// variable (or item of a colon-separated one) and the folder that starts with a mount's target is passed through
  /// `locate`.
  static Result<Jail> start(const Launch& launch, const Deadline& deadline);

  Jail(Jail&&) noexcept;
  Jail& operator=(Jail&&) noexcept;
  ~Jail();

  [[nodiscard]] const Walls& walls() const { return walls_; }
  [[nodiscard]] const Places& places() const { return places_; }

  /// Becomes readable when the program has ended.
  [[nodiscard]] int fd() const;
  /// Waits for the program's end. What it started lives on.
  Result<Exit> wait(const Deadline& deadline);
  /// After `wait`: "memory", "processes" or "disk" if the program was killed for that limit, and otherwise empty.
  [[nodiscard]] const std::string& passed_limit() const { return passed_limit_; }

  /// Kills every process but `survivor`, an orphan named by its pid in the jail, which then counts as the program.
  /// Returns false if there is no such process. Kept processes stay, and `survivor` may be one of them. For the
  /// interpreter profile only. If there is a survivor, the descriptor `passed` is then sent on `kRevivalFd`.
  Result<bool> kill_all_but(int survivor, const Deadline& deadline, int passed = -1);
  /// Stops an orphan, until it is the survivor or is dropped. Returns false if there is no such process. The oldest
  /// kept ones are killed once there are too many, or once they pass `kept_memory_limit_mb`.
  Result<bool> keep(int orphan, const Deadline& deadline);
  /// Kills a kept process.
  Result<> drop(int kept, const Deadline& deadline);
  /// Kills all that the program has started and left running. Returns whether there was anything.
  Result<bool> kill_others(const Deadline& deadline);

 private:
  Jail();
  static Result<Jail> start_in(Result<std::unique_ptr<Box>> box, const Launch& launch, const Deadline& deadline);
  /// Gives whether the request was carried out.
  Result<bool> ask_init(const BoxRequest& request, const Deadline& deadline, std::span<const int> fds = {});

  std::unique_ptr<Box> box_;
  Walls walls_;
  Places places_;
  std::optional<Exit> exit_;
  std::string passed_limit_;
};

}  // namespace smith::jail
