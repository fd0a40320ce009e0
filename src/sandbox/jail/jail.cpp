#include "sandbox/jail/jail.h"

#include <fcntl.h>

#include "sandbox/jail/box.h"
#include "sandbox/jail/container.h"
#include "sandbox/jail/fork_server.h"

namespace smith::jail {

SharedTree::SharedTree() = default;
SharedTree::SharedTree(SharedTree&&) noexcept = default;
SharedTree& SharedTree::operator=(SharedTree&&) noexcept = default;
SharedTree::~SharedTree() = default;

Result<SharedTree> SharedTree::make(TreeFolder folder, std::vector<Overlay> overlays, const Deadline& deadline) {
  SharedTree tree;
  tree.path_ = folder.path / kTreeName;
  tree.lock_ = std::move(folder.lock);
  tree.box_ = SMITH_TRY(Box::spawn());
  const BoxRequest request{
      .kind = BoxRequest::Kind::share_tree, .folder = folder.path.string(), .overlays = std::move(overlays)};
  BoxReply held = SMITH_TRY(tree.box_->ask(request, {}, tree.namespaces_, deadline));
  tree.refused_ = std::move(held.refused);
  return tree;
}

Result<SharedTree> SharedTree::make_empty(TreeFolder folder, const Deadline& deadline) {
  return make(std::move(folder), {}, deadline);
}

Result<> SharedTree::contain(const ImageContainer& container, const Deadline& deadline) {
  container_ = SMITH_TRY(spawn_in_image(container, path_, deadline));
  std::vector<Fd> none;
  SMITH_TRY(container_->ask({.kind = BoxRequest::Kind::serve_forks, .folder = kTestbed}, {}, none, deadline));
  return {};
}

Jail::Jail() = default;
Jail::Jail(Jail&&) noexcept = default;
Jail& Jail::operator=(Jail&&) noexcept = default;
Jail::~Jail() = default;

Result<Jail> Jail::start(const Launch& launch, const Deadline& deadline) {
  if (launch.policy.root == "/") {
    if (launch.tree == nullptr || !launch.tree->container_) return fail(Cause::system, "the image has no container");
    auto box = launch.tree->container_->fork(Box::OnClose::wait, deadline);
    return start_in(std::move(box).context("the image's container has ended"), launch, deadline);
  }
  if (!launch.container.empty()) {
    return start_in(spawn_in_container(launch.container, launch.policy, deadline), launch, deadline);
  }
  if (launch.fork_server != nullptr) {
    // A tree may be removed as soon as its jails have ended.
    const Box::OnClose on_close = launch.tree != nullptr ? Box::OnClose::wait : Box::OnClose::detach;
    if (auto forked = start_in(launch.fork_server->fork_box(on_close, deadline), launch, deadline)) return forked;
    SMITH_TRY(deadline.check());
  }
  return start_in(Box::spawn(), launch, deadline);
}

Result<Jail> Jail::start_in(Result<std::unique_ptr<Box>> box, const Launch& launch, const Deadline& deadline) {
  BoxRequest request{.policy = launch.policy, .program = launch.program};
  std::vector<int> fds;
  for (const auto& [theirs, ours] : launch.fds) {
    request.fds.push_back(theirs);
    fds.push_back(ours);
  }
  const Fd own_stat(::open(fmt::format("/proc/self/task/{}/stat", ::getpid()).c_str(), O_RDONLY | O_CLOEXEC));
  if (own_stat) {
    request.fds.push_back(kSmithStatFd);
    fds.push_back(own_stat.get());
  }
  const bool contained = launch.policy.root == "/" || !launch.container.empty();
  if (launch.tree != nullptr) {
    if (contained && !launch.tree->namespaces_.empty()) return fail(Cause::system, "a container cannot see an overlay");
    for (const Fd& space : launch.tree->namespaces_) fds.push_back(space.get());
  }

  Jail jail;
  jail.box_ = SMITH_TRY(std::move(box));
  std::vector<Fd> none;
  BoxReply started = SMITH_TRY(jail.box_->ask(request, fds, none, deadline).context("cannot start the sandbox"));
  jail.walls_ = std::move(started.walls);
  jail.places_ = std::move(started.places);
  if (contained) jail.walls_.active.emplace_back("container");
  return jail;
}

int Jail::fd() const { return box_->socket(); }

Result<Exit> Jail::wait(const Deadline& deadline) {
  if (!exit_) {
    std::vector<Fd> none;
    const BoxReply reply = SMITH_TRY(receive_reply(fd(), none, deadline));
    exit_ = Exit::from_wait_status(reply.wait_status);
    passed_limit_ = reply.message;
  }
  return *exit_;
}

Result<bool> Jail::ask_init(const BoxRequest& request, const Deadline& deadline, std::span<const int> fds) {
  SMITH_TRY(send(fd(), request, fds));
  while (true) {
    std::vector<Fd> none;
    const BoxReply reply = SMITH_TRY(receive_reply(fd(), none, deadline));
    if (reply.kind != BoxReply::Kind::exited) return reply.kind == BoxReply::Kind::done;
    // The program ended before our request arrived.
    exit_ = Exit::from_wait_status(reply.wait_status);
    passed_limit_ = reply.message;
  }
}

Result<bool> Jail::kill_all_but(int survivor, const Deadline& deadline, int passed) {
  const bool spared = SMITH_TRY(ask_init({.kind = BoxRequest::Kind::kill_all_but, .survivor = survivor}, deadline,
                                         {&passed, passed < 0 ? 0U : 1U}));
  exit_.reset();
  passed_limit_.clear();
  return spared;
}

Result<bool> Jail::keep(int orphan, const Deadline& deadline) {
  return ask_init({.kind = BoxRequest::Kind::keep, .survivor = orphan}, deadline);
}

Result<> Jail::drop(int kept, const Deadline& deadline) {
  SMITH_TRY(ask_init({.kind = BoxRequest::Kind::drop, .survivor = kept}, deadline));
  return {};
}

Result<bool> Jail::kill_others(const Deadline& deadline) {
  return ask_init({.kind = BoxRequest::Kind::kill_others}, deadline);
}

}  // namespace smith::jail
