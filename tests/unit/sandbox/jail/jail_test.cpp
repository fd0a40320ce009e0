#include "sandbox/jail/jail.h"

#include <sys/stat.h>
#include <sys/un.h>

#include <gmock/gmock.h>

#include "base/io.h"
#include "support/results.h"

namespace smith::testing {
namespace {

using jail::Access;
using ::testing::HasSubstr;

// The commands profile, with the walls of the parameter turned off. The interpreter's is tested end to end.
class JailTest : public ::testing::TestWithParam<std::vector<std::string>> {
 protected:
  jail::Launch launch(const std::string& script) {
    jail::Launch launch{.policy = {jail::Profile::commands, jail::system_mounts(), {}, GetParam()},
                        .program = {{"/bin/sh", "-c", script}, {"PATH=/usr/bin:/bin"}}};
    launch.policy.mounts.insert(launch.policy.mounts.end(), mounts_.begin(), mounts_.end());
    launch.tree = tree_ ? &*tree_ : nullptr;
    if (tree_) launch.program.folder = "/testbed";
    return launch;
  }

  std::string output_of(const std::string& script) {
    Pipe out = must(make_pipe());
    jail::Launch shell = launch(script);
    shell.fds = {{1, out.write.get()}, {2, out.write.get()}};
    {
      jail::Jail jail = must(jail::Jail::start(shell, deadline_));
      must(jail.wait(deadline_));
    }
    out.write.reset();
    return must(read_all(out.read.get(), 1 << 16, deadline_));  // Its end shows that no process is left.
  }

  void share(Result<jail::SharedTree> tree) {
    tree_ = must(std::move(tree));
    mounts_.push_back({Access::write, tree_->path(), "/testbed"});
  }

  fs::path folder(const std::string& name) {
    must(make_folders(host_.path() / name));
    return host_.path() / name;
  }

  Deadline deadline_ = Deadline::after(Seconds(120));
  TempFolder host_ = must(TempFolder::make());
  std::vector<jail::Mount> mounts_;
  std::optional<jail::SharedTree> tree_;
};

TEST_P(JailTest, ShowsOnlyWhatIsMounted) {
  must(write_file(folder("shown") / "a", "shown\n"));
  must(write_file(folder("beside") / "a", "canary\n"));
  mounts_ = {{Access::read, folder("shown"), folder("shown")}};
  const std::string seen =
      output_of(fmt::format("cd {}; cat shown/a beside/a; echo x > shown/a; chmod 0 shown/a", host_.path().string()));
  EXPECT_THAT(seen, ::testing::StartsWith("shown\n"));
  EXPECT_THAT(seen, ::testing::Not(HasSubstr("canary")));
  EXPECT_EQ(must(read_file(folder("shown") / "a", 100)), "shown\n");
  EXPECT_NE(fs::status(folder("shown") / "a").permissions(), fs::perms::none);
}

TEST_P(JailTest, ModesAndTimesCanBeSetInScratch) {
  EXPECT_EQ(output_of("echo 'echo ran' > s; chmod +x s; touch -d @86400 s; ./s; stat -c %Y s"), "ran\n86400\n");
}

TEST_P(JailTest, EndsWhatEscapedItsSession) { EXPECT_EQ(output_of("setsid sleep 600 & echo hi"), "hi\n"); }

TEST_P(JailTest, ASocketFileInAShownFolderIsOutOfReach) {
  const fs::path path = folder("shown") / "socket";
  sockaddr_un address{.sun_family = AF_UNIX};
  path.native().copy(address.sun_path, sizeof address.sun_path - 1);
  const Fd listener(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  ASSERT_EQ(::bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  ASSERT_EQ(::listen(listener.get(), 4), 0);
  ::chmod(path.c_str(), 0777);
  const std::string script =
      fmt::format(R"sh(python3 -c "import socket; socket.socket(socket.AF_UNIX).connect('{}')" 2>/dev/null; echo $?)sh",
                  path.string());
  mounts_ = {{Access::read, folder("shown"), folder("shown")}};
  EXPECT_EQ(output_of(script), "1\n");
  EXPECT_EQ(must(capture({{"sh", "-c", script}, {"PATH=/usr/bin"}}, deadline_)).out, "0\n");
}

TEST_P(JailTest, JailsShareAnOverlayAndTheHostsTreeStaysAsItWas) {
  must(write_file(folder("odd,name:1/sub") / "a", "old\n"));
  share(jail::SharedTree::make({folder("store")}, {{folder("store"), {folder("odd,name:1")}}}, deadline_));
  EXPECT_EQ(output_of("cat sub/a; rm -r sub; echo new > b"), "old\n");
  EXPECT_EQ(output_of("ls; cat b"), "b\nnew\n");
  tree_.reset();
  EXPECT_EQ(must(read_file(host_.path() / "odd,name:1/sub/a", 100)), "old\n");
  EXPECT_FALSE(fs::exists(host_.path() / "store"));
}

TEST_P(JailTest, WritesToAWorkspaceAreBounded) {
  share(jail::SharedTree::make_empty({folder("store")}, deadline_));
  jail::Launch filler = launch("for n in $(seq 200); do head -c 1M /dev/zero > $n && sleep 0.02 || exit; done");
  filler.policy.resources.scratch_mb = 4;
  ignore(must(jail::Jail::start(filler, deadline_)).wait(deadline_));
  EXPECT_LT(std::distance(fs::directory_iterator(tree_->path()), {}), 200);
}

TEST_P(JailTest, AProgramThatIsMissingIsNamed) {
  jail::Launch missing = launch("");
  missing.program.argv = {"/no/such/program"};
  EXPECT_THAT(error_of(jail::Jail::start(missing, deadline_)).message, HasSubstr("/no/such/program"));
}

using Off = std::vector<std::string>;
INSTANTIATE_TEST_SUITE_P(Walls, JailTest,
                         ::testing::Values(Off{}, Off{"landlock", "cgroup"}, Off{"namespaces", "cgroup"}));

TEST(Locate, TakesTheLongestTargetThatLeadsThePath) {
  const jail::Places places{{"/tmp", "/a"}, {"/tmp/agent", "/b"}};
  EXPECT_EQ(jail::locate(places, "/tmp/agent/x"), "/b/x");
  EXPECT_EQ(jail::locate(places, "/tmp/agents"), "/a/agents");
  EXPECT_EQ(jail::locate(places, "/tmpfile"), "/tmpfile");
}

}  // namespace
}  // namespace smith::testing
