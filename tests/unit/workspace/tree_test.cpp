#include <sys/stat.h>

#include <gmock/gmock.h>

#include "support/results.h"
#include "workspace/apply/transaction.h"
#include "workspace/diff/changes.h"
#include "workspace/snapshot/copy.h"

namespace smith::workspace {
namespace {

using diff::Kind;
using smith::testing::error_of;
using smith::testing::must;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct Tree : ::testing::Test {
  void put(const std::string& path, const std::string& bytes = "x", Kind kind = Kind::file) const {
    must(diff::write_version(root, path, {kind, bytes}));
  }
  [[nodiscard]] Survey survey(const Secrets& secrets = {{}, {}}) const { return must(survey_tree(root, secrets, {})); }
  /// Every entry, with a file's bytes.
  [[nodiscard]] std::map<std::string, std::string> contents(const fs::path& top) const {
    std::map<std::string, std::string> found;
    for (const auto& entry : fs::recursive_directory_iterator(top)) {
      const std::string path = entry.path().lexically_relative(top);
      found[path] = must(diff::read_version(top, path, 1000)).bytes;
    }
    return found;
  }

  TempFolder folder = must(TempFolder::make());
  TempFolder outside = must(TempFolder::make());
  fs::path root = fs::canonical(folder.path());
};

TEST_F(Tree, SecretsAreKnownByNameOrByWhatTheyHold) {
  for (const char* path : {"a/b/.env.local", ".env.example", ".aws/credentials", "ca.pem", "id_map.py", ".npmrc"})
    put(path);
  put("tls.pem", "-----BEGIN RSA PRIVATE KEY-----\r\n");
  put("web/.npmrc", "//registry.example/:_authToken=abc\n");
  put(".env", "config/production", Kind::link);
  put("config/production");
  EXPECT_THAT(survey().secrets,
              ElementsAre(".aws", ".env", "a/b/.env.local", "config/production", "tls.pem", "web/.npmrc"));
}

TEST_F(Tree, TheUserHidesAndRevealsByGlob) {
  for (const char* path : {"data/a.csv", "src/data/b.csv", "notes/x", "tests/certs/t.key", "real.key"}) put(path);
  EXPECT_THAT(survey({{"./data/*.csv", "**/notes/"}, {"tests/**/*.key"}}).secrets,
              ElementsAre("data/a.csv", "notes", "real.key"));
}

TEST_F(Tree, AGitFileCannotClaimAnotherRepository) {
  for (const char* path : {"HEAD", "objects/x"}) must(diff::write_version(outside.path(), path, {Kind::file, "x"}));
  put(".git", "gitdir: " + outside.path().string());
  EXPECT_TRUE(survey().repositories.empty());
  must(write_file(outside.path() / "gitdir", (root / ".git").string()));
  EXPECT_EQ(survey().repositories.size(), 1);
}

TEST_F(Tree, ACopyKeepsHolesAndSkipsFifos) {
  put("sparse", "head");
  fs::resize_file(root / "sparse", 1ULL << 34);
  ::mkfifo((root / "fifo").c_str(), 0600);
  Stamps stamps;
  must(copy_tree(root, outside.path(), stamps, {}));
  struct stat copy{};
  ::stat((outside.path() / "sparse").c_str(), &copy);
  EXPECT_EQ(copy.st_size, 1LL << 34);
  EXPECT_LT(copy.st_blocks, 1000);
  EXPECT_FALSE(fs::exists(outside.path() / "fifo"));
}

TEST_F(Tree, CopyingAgainUndoesWhateverWasDone) {
  for (const char* path : {"a/f", "b/f", "c/f", "edited", "gone"}) put(path, path);
  const fs::path& copy = outside.path();
  Stamps stamps;
  must(copy_tree(root, copy, stamps, {}));
  for (const auto& [from, to] : {std::pair{"a", "x"}, {"b", "a"}, {"x", "b"}, {"c", "new"}, {"gone", "edited"}}) {
    fs::rename(copy / from, copy / to);
  }
  fs::create_symlink(root / "a", copy / "c");
  const auto wanted = contents(root);
  must(copy_tree(root, copy, stamps, {}));
  EXPECT_EQ(contents(copy), wanted);
  EXPECT_EQ(contents(root), wanted);
}

TEST_F(Tree, ReplacingSwapsFilesAndFoldersAndKeepsModes) {
  for (const char* path : {"file", "folder/in", "private"}) put(path);
  ::chmod((root / "private").c_str(), 0640);
  must(replace_files(root,
                     {{"file", {}},
                      {"file/in", {Kind::file, "1"}},
                      {"folder", {Kind::link, "2"}},
                      {"folder/in", {}},
                      {"private", {Kind::executable, "3"}}},
                     root / ".staging", [] { return Result<>(); }));
  EXPECT_EQ(must(diff::read_version(root, "file/in", 9)).bytes, "1");
  EXPECT_EQ(fs::read_symlink(root / "folder"), "2");
  EXPECT_EQ(fs::status(root / "private").permissions(), fs::perms(0750));
}

TEST_F(Tree, AFailureAtTheLastFileUndoesTheOthers) {
  for (const char* path : {"changed", "gone"}) put(path);
  put("z", outside.path(), Kind::link);
  const auto before = contents(root);
  const Versions versions = {{"changed", {Kind::file, "new"}},
                             {"gone", {}},
                             {"made/deep/file", {Kind::file, "new"}},
                             {"z/through", {Kind::file, "new"}}};
  EXPECT_THAT(error_of(replace_files(root, versions, root / ".staging", [] { return Result<>(); })).message,
              HasSubstr("z/through"));
  EXPECT_EQ(contents(root), before);
  EXPECT_TRUE(fs::is_empty(outside.path()));
}

TEST(Paths, SurviveJsonAndStayInTheTree) {
  for (const char* path : {"café/a b", "100%", "%41", "caf\xE9", "a\nb"}) {
    EXPECT_EQ(diff::decode_path(diff::encode_path(path)), path);
  }
  EXPECT_EQ(diff::encode_path("café/a b"), "café/a b");
  EXPECT_EQ(diff::encode_path("caf\xE9\x1B"), "caf%E9%1B");
  for (const char* path : {"", "/etc/x", "../x", "a/../../x", ".git/hooks/x", "sub/.GIT/config"}) {
    EXPECT_FALSE(diff::is_patchable(path)) << path;
  }
}

TEST(Fingerprints, AreThoseThatSavedReportsHold) {
  EXPECT_EQ(diff::fingerprint({Kind::file, "a"}), "f1-af63dc4c8601ec8c");
}

}  // namespace
}  // namespace smith::workspace
