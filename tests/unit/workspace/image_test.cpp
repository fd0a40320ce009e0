#include <sys/stat.h>

#include <cstdlib>

#include <gmock/gmock.h>

#include "base/environment.h"
#include "base/text.h"
#include "support/results.h"
#include "workspace/view/image_support.h"
#include "workspace/view/tree_folders.h"
#include "workspace/view/workspace.h"

namespace smith::workspace {
namespace {

using smith::testing::error_of;
using smith::testing::must;
using ::testing::HasSubstr;
using ::testing::Not;

// An image with no libc of its own where the host's programs would look for one. Its git brings a private copy.
constexpr const char* kMakeImage = R"sh(
mkdir -p image/bin image/etc image/git image/testbed image/sealed && cd image
cp "$(command -v busybox)" bin/busybox
"$PWD/bin/busybox" --install bin
cp /usr/bin/git $(ldd /usr/bin/git | grep -o '/[^ ]*') git/
printf '#!/bin/sh\nexec /git/ld-* --library-path /git /git/git "$@"\n' > bin/git && chmod +x bin/git
echo 'root:x:0:0:of the image:/root:/bin/sh' > etc/passwd
chmod 555 sealed
cd testbed
git() { command git -c user.name=t -c user.email=t@localhost -c core.fsync=none "$@"; }
git init -q -b main --template=
printf 'def add(a, b):\n    return a - b\n' > calc.py; echo committed > tox.ini; echo fixture > test.key
git add -A; git commit -qm first; git tag -am first v1
git commit -qm base --allow-empty
echo packed-future > calc.py; git commit -qam packed-future; git tag v2; git branch next
git remote add origin /nowhere/future; git update-ref refs/remotes/origin/main HEAD; git gc -q
echo loose-future > calc.py; git commit -qam loose-future
git reset -q --hard HEAD~2
echo dirty > tox.ini; chmod -R 777 .; git config core.fileMode false
)sh";

class InImage : public ::testing::Test {
 protected:
  InImage() {
    ::setenv("SMITH_HOME", (top_ / "home").c_str(), 1);
    on_host(kMakeImage);
  }
  ~InImage() override { ::unsetenv("SMITH_HOME"); }

  std::string on_host(const std::string& script) {
    const Captured ran = must(capture({{"sh", "-ec", script}, {"PATH=/usr/bin:/bin"}, top_}, deadline_));
    EXPECT_TRUE(ran.exit.ok()) << ran.err;
    return ran.out;
  }
  Workspace open() {
    projects_.push_back(must(Project::open(options_, deadline_)));
    return must(Workspace::make(*projects_.back(), deadline_));
  }
  std::string run(const Workspace& place, const std::string& command) {
    return must(place.run(command, Seconds(100), deadline_)).output;
  }

  Deadline deadline_ = Deadline::after(Seconds(200));
  TempFolder folder_ = must(TempFolder::make());
  fs::path top_ = fs::canonical(folder_.path());
  Options options_{.image = Image{"tiny", top_ / "image", {"PATH=/bin", "FROM_IMAGE=a=b"}}};
  std::vector<std::unique_ptr<Project>> projects_;
};

TEST_F(InImage, CommandsAreRootAndTheirWritesLastAsLongAsTheWorkspace) {
  const std::string listing = "find image -printf '%p %m %s %C@\\n' | sort";
  const std::string before = on_host(listing);
  Workspace place = open();
  EXPECT_EQ(run(place, "id -u; echo $HOME $FROM_IMAGE $PWD; cut -d: -f5 /etc/passwd; cat test.key"),
            "0\n/root a=b /testbed\nof the image\nfixture\n");
  EXPECT_EQ(run(place, "git config --global a.b c; echo in > /sealed/a; chown 5:5 /sealed/a; rm /etc/passwd"), "");
  must(place.put_file("/tmp/given", std::string(300'000, '\0'), deadline_));
  const std::string look = "git config a.b; cat /sealed/a; wc -c < /tmp/given; ls /etc";
  EXPECT_EQ(run(place, look), "c\nin\n300000\nhosts\n");
  EXPECT_THAT(run(place, "stat -f -c %T / /tmp /root"), Not(HasSubstr("tmpfs")));
  must(place.reset(deadline_));
  EXPECT_EQ(run(place, "exec 2>/dev/null; " + look), "hosts\npasswd\n");
  EXPECT_EQ(on_host(listing), before);
}

TEST_F(InImage, ThePatchIsAgainstTheImageAsItWas) {
  const Workspace place = open();
  EXPECT_EQ(must(place.changes({}, deadline_)).patch, "");
  run(place, "rm test.key; git checkout -q test.key; sed -i 's/a - b/a + b/' calc.py");
  const diff::Changes changes = must(place.changes({}, deadline_));
  ASSERT_EQ(changes.files.size(), 1U);
  EXPECT_THAT(changes.patch, Not(HasSubstr("mode")));
  Workspace clean = open();
  must(clean.apply(changes.patch, deadline_));
  EXPECT_EQ(run(clean, "tail -n 1 calc.py; cat tox.ini"), "    return a + b\ndirty\n");
}

TEST_F(InImage, TheHostsSearchProgramsRunWithNoLibc) {
  EXPECT_THAT(run(open(), "PATH=/.smith-host/bin:$PATH; rg -l return .; ctags -x calc.py"),
              ::testing::ContainsRegex("calc.py\nadd +function"));
}

TEST_F(InImage, ALongLogComesWholeAndInOrder) {
  const Ran ran = must(open().run("echo a; echo b >&2; seq 1500000; echo c >&2", Seconds(100), deadline_, 64 << 20));
  EXPECT_TRUE(ran.output.starts_with("a\nb\n1\n") && ran.output.ends_with("\n1500000\nc\n"));
  EXPECT_EQ(std::ranges::count(ran.output, '\n'), 1'500'003);
}

TEST_F(InImage, LaterHistoryIsHiddenOnRequest) {
  const std::string search =
      "git cat-file --batch-all-objects --batch | grep -a future; git log --all --reflog --oneline; git remote -v; "
      "git for-each-ref; grep -r future .git";
  const std::string control = run(open(), search);
  for (const char* trace : {"packed-future", "loose-future", "/nowhere/future", "v2"})
    EXPECT_THAT(control, HasSubstr(trace));

  options_.image->hides_later_history = true;
  const Workspace place = open();
  EXPECT_THAT(run(place, search), Not(::testing::ContainsRegex("future|v2|next|origin")));
  EXPECT_EQ(run(place, "git log --format=%s; git describe --abbrev=0; git status -sb; git fsck --no-progress"),
            "base\nfirst\nv1\n## main\n M tox.ini\n");
  EXPECT_EQ(run(place, "find / -name 'pack-*.pack' 2>/dev/null | wc -l"), "1\n");
}

TEST_F(InImage, ItsLinksNeverLeadToTheHost) {
  on_host(R"sh(mkdir outside; echo canary > outside/passwd; out=$PWD/outside; cd image; rm -r etc
               for name in etc dev proc tmp root .smith .smith-host testbed/out; do ln -s $out $name; done
               ln -s $out/passwd testbed/.gitignore; ln -s ../../outside testbed/up)sh");
  const Workspace place = open();
  const std::string seen = run(place,
                               "cat /etc/passwd out/passwd up/passwd .gitignore; touch /etc/a /tmp/a out/a; "
                               "rm .gitignore; cat /proc/1/fd/*/passwd /proc/1/root/etc/passwd; echo ran");
  EXPECT_THAT(seen, ::testing::EndsWith("ran\n"));
  EXPECT_THAT(seen + must(place.changes({}, deadline_)).patch, Not(HasSubstr("canary")));
  EXPECT_EQ(on_host("ls -A outside; cat image/testbed/up/passwd"), "passwd\ncanary\n");

  on_host("mv image/testbed/.git outside; ln -s $PWD/outside/.git image/testbed");
  options_.image->hides_later_history = true;
  EXPECT_THAT(error_of(Project::open(options_, deadline_)).message, HasSubstr("not a plain repository"));
  on_host("rm -r image/testbed; ln -s $PWD/outside image/testbed");
  EXPECT_THAT(error_of(Project::open(options_, deadline_)).message, HasSubstr("has no folder at /testbed"));
}

TEST_F(InImage, RootHasPowerOverFilesAlone) {
  const Workspace place = open();
  EXPECT_EQ(run(place, "grep CapEff /proc/self/status"), "CapEff:\t000000000000000a\n");
  EXPECT_EQ(run(place,
                "exec 2>/dev/null; for try in 'umount /testbed' 'mount -t tmpfs a /tmp' 'mknod /tmp/a c 1 3' "
                "'chroot / true' 'unshare -U true' 'touch /.smith/a' 'touch /.smith-host/lib/ld.so' "
                "'cat /proc/1/environ' 'touch /tmp/control'; do $try && echo $try; done"),
            "touch /tmp/control\n");
}

TEST_F(InImage, TheProbeNamesWhatIsWrong) {
  must(require_image_support("", "", deadline_));
  EXPECT_THAT(error_of(require_image_support("s390x", "", deadline_)).message, HasSubstr("the image is for s390x"));
  EXPECT_TRUE(fs::is_empty(cache_folder() / "workspaces"));
}

TEST_F(InImage, OnlyDeadWorkspacesAreCleared) {
  const Workspace place = open();
  run(place, "echo kept > /tmp/a");
  const fs::path dead = must(new_tree_folder()).path;
  on_host(fmt::format("cd '{}'; mkdir -p work/work; ln -s '{}/image' work/work/link; chmod 0 work/work", dead.string(),
                      top_.string()));
  EXPECT_EQ(must(clear_dead_workspaces()), 1U);
  EXPECT_FALSE(fs::exists(dead));
  EXPECT_EQ(run(place, "cat /tmp/a tox.ini"), "kept\ndirty\n");
}

TEST(OrdinaryUser, WorksInImagesToo) {
  if (::geteuid() != 0) GTEST_SKIP() << "the other tests have run as one";
  const TempFolder copy = must(TempFolder::make());
  const std::string script =
      R"sh(chmod 755 .; mkdir tests libexec; cp "$0" tests/test; cp -r "$1" libexec
           exec setpriv --reuid=61234 --regid=61234 --clear-groups tests/test '--gtest_filter=InImage.*-*Log*')sh";
  const Command again{
      {"sh", "-ec", script, fs::canonical("/proc/self/exe"), helper_folder()}, {"PATH=/usr/bin:/bin"}, copy.path()};
  const Captured ran = must(capture(again, Deadline::after(Seconds(280))));
  EXPECT_TRUE(ran.exit.ok()) << ran.out << ran.err;
  EXPECT_THAT(ran.out, HasSubstr("[       OK ] InImage."));
}

}  // namespace
}  // namespace smith::workspace
