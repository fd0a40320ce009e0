#include "journal/secret_mask.h"

#include <cstdlib>

#include <gtest/gtest.h>

#include "base/text.h"

namespace smith::journal {
namespace {

SecretMask mask_of(const std::string& check) { return SecretMask(Json{{"check", check}}); }

TEST(SecretMask, LeavesOrdinaryCommandsWhole) {
  for (const std::string command : {
           "git checkout 9fceb02d0ae598e95dc970b74767f19372d61af8 && make",
           "pytest -k test_token_parse tests/test_token.py::test_secret test_sha256sum",
           "pytest -k token tests/auth --no-password tests",
           "npx jest --passWithNoTests --max-tokens=100 src/password",
           "pip install /opt/wheels/build20240101release/averyveryverylongpackagename-1.0.whl",
           "pip install git+https://example.org/a/b.git@9fceb02d0ae598e95dc9 git+ssh://git@example.org/c",
           "TOKENIZERS_PARALLELISM=false SORT_KEY=name CACHE_KEY=9fceb02d0ae5 PASSWORD_FILE=pw.txt make",
           "TOKEN=$CI_TOKEN curl -u \"me:$PW\" -H \"Authorization: Bearer $T\" https://me:${PW}@example.org",
           "USE_TOKEN=1 PRIVATE_KEY=./tests/key.pem mkdir -p out && docker run -u 1000:1000 -p 80:80 x",
           "npm_config_registry_timeout=5 npm ci && grep -c 'token: expired' log",
       }) {
    EXPECT_EQ(mask_of(command).text(command), command);
  }
}

TEST(SecretMask, TakesOutOnlyTheSecret) {
  for (const char* shape : {
           "NPM_TOKEN=% npm ci",
           "export PGPASSWORD='%'; psql",
           "env \"DB_PASS=%\" make",
           "mvn test -Ddb.password=% -q",
           "tool --api-key % --verbose",
           "pip install -i https://me:%@example.org/simple x",
           "REDIS_URL=redis://:%@localhost pytest",
           "curl 'https://example.org/x?access_token=%' -o x",
           "curl -su me:% example.org",
           "curl -H 'Authorization: Basic %' -H 'X-Api-Key: %' example.org",
           R"(tool '{"password": "%"}')",
           "mysql -uroot -p% db",
           "sshpass -p % ssh host",
           "npm config set //example.org/:_authToken=% && npm ci",
       }) {
    for (const char* secret : {"abc", "kestrel", "Zq8.x-71!k", "0f3a9c1d77e2b4a60f3a9c1d"}) {
      const std::string command = replace_all(shape, "%", secret);
      EXPECT_EQ(mask_of(command).text(command), replace_all(shape, "%", kRedacted));
    }
  }
}

TEST(SecretMask, KnowsATokenByItsPrefixOrFromTheEnvironment) {
  const std::string token = "ghp_" + std::string(30, 'x');
  EXPECT_EQ(mask_of("./fetch " + token).text("./fetch " + token), "./fetch [redacted]");
  ASSERT_EQ(::setenv("MASK_TEST_TOKEN", "plover-and-wren", 1), 0);
  EXPECT_EQ(mask_of("./fetch plover-and-wren").text("saw plover-and-wren"), "saw [redacted]");
  ::unsetenv("MASK_TEST_TOKEN");
}

TEST(SecretMask, MasksACommonWordOnlyWhereItIsThePassword) {
  EXPECT_EQ(mask_of("PGPASSWORD=postgres make").text("+ PGPASSWORD='postgres'\nimport postgres"),
            "+ PGPASSWORD='[redacted]'\nimport postgres");
}

TEST(SecretMask, MasksWhatShorteningLeftOfASecret) {
  EXPECT_EQ(mask_of("TOKEN=0123456789abcdefghijklmnop make").text("a 0123456789ab ... efghijklmnop z"),
            "a [redacted] ... [redacted] z");
}

}  // namespace
}  // namespace smith::journal
