#include "checks/usual_check.h"

#include <map>

#include <gmock/gmock.h>

#include "support/results.h"

namespace smith::checks {
namespace {

std::string usual_check_of(const std::map<std::string, std::string>& files) {
  const TempFolder folder = testing::must(TempFolder::make());
  for (const auto& [path, text] : files) {
    EXPECT_TRUE(make_folders((folder.path() / path).parent_path()));
    EXPECT_TRUE(write_file(folder.path() / path, text));
  }
  return usual_check(folder.path());
}

const std::pair<const std::string, std::string> kNodeManifest = {"package.json", R"({"scripts": {"test": "grunt"}})"};

TEST(UsualCheck, IsTheFrameworksOwnBesideAPackageForTheBrowser) {
  EXPECT_EQ(usual_check_of({kNodeManifest, {"tests/runtests.py", ""}, {"a.js", ""}, {"b.js", ""}}),
            "python3 tests/runtests.py");
  EXPECT_EQ(usual_check_of({kNodeManifest, {"manage.py", ""}, {"a.js", ""}, {"b.js", ""}}), "python3 manage.py test");
  EXPECT_EQ(usual_check_of({kNodeManifest, {"manage.py", ""}, {"uv.lock", ""}}), "uv run python3 manage.py test");
  EXPECT_EQ(usual_check_of({kNodeManifest, {"manage.py", ""}, {"pytest.ini", "[pytest]"}}), "pytest");
  EXPECT_EQ(usual_check_of({kNodeManifest, {"bin/rails", ""}}), "bin/rails test");
  EXPECT_EQ(usual_check_of({kNodeManifest, {"artisan", ""}}), "php artisan test");
}

TEST(UsualCheck, GoesByTheMainLanguage) {
  EXPECT_EQ(usual_check_of({kNodeManifest, {"tests/test_a.py", ""}, {"node_modules/a/a.js", ""}}), "pytest");
  EXPECT_EQ(usual_check_of({kNodeManifest, {"conftest.py", ""}, {"src/a.ts", ""}, {"src/b.ts", ""}}), "npm test");
  EXPECT_EQ(usual_check_of({{"Cargo.toml", ""}, {"src/lib.rs", ""}, {"conftest.py", ""}, {"a/b.py", ""}}), "pytest");
  EXPECT_EQ(usual_check_of({kNodeManifest, {"pom.xml", ""}, {"src/A.java", ""}}), "mvn test");
}

TEST(UsualCheck, IsNotThePlaceholderOfNpm) {
  EXPECT_EQ(usual_check_of({{"package.json", R"({"scripts": {"test": "echo \"Error: no test specified\""}})"}}), "");
}

}  // namespace
}  // namespace smith::checks
