#include "workspace/secrets/credentials.h"

#include <gtest/gtest.h>

#include "workspace/secrets/secrets.h"

namespace smith::workspace {
namespace {

TEST(Credentials, AValueIsACredential) {
  for (const char* text : {
           R"({"installed": {"client_id": "a", "client_secret": "q8Zr-41kd"}})",
           R"({"refresh_token":"1//0abcdefg"})",
           R"({"password": "two words"})",
           "users:\n- user:\n    token: abcdefghijkl\n",
           "    client-key-data: LS0tLS1CRUdJTg==\r\n",
           R"({"headers": {"Authorization": "Bearer abcdefgh1"}})",
           R"({"args": ["--api-key",  "abcdefgh1"]})",
           R"({"args": ["postgres://me:pw@localhost/db"]})",
           R"({"url": "https://localhost/mcp?apiKey=abcdefgh1"})",
           R"({"env": {"ANY": "ghp_0123456789abcdefghij"}})",
           "[default]\naws_secret_access_key = abcdefgh1\n",
       }) {
    EXPECT_TRUE(gives_credential(text)) << text;
  }
}

TEST(Credentials, AReferenceOrALabelIsNone) {
  for (const char* text : {
           R"({"env": {"GITHUB_TOKEN": "${GITHUB_TOKEN}", "API_KEY": "", "B_KEY": "<put it here>"}})",
           R"({"headers": {"Authorization": "Bearer ${TOKEN}"}, "url": "http://localhost:8080/a@b"})",
           R"({"password": "Password", "old_password": "Enter the old password", "token": "Your token"})",
           R"({"token": {"type": "string"}, "token_uri": "https://localhost/token", "secret": null})",
           R"([{"token": "PLUS"}])",
           "users:\n- user:\n    client-key: /home/me/client.key\n    token:\n    exec: something-long\n",
       }) {
    EXPECT_FALSE(gives_credential(text)) << text;
  }
}

TEST(Credentials, OnlyFilesOfTheUsualNamesAreJudged) {
  constexpr const char* kText = R"({"token": "abcdefgh1"})";
  for (const char* path : {"credentials.json", "a/token.json", "kubeconfig", "prod.kubeconfig", ".mcp.json",
                           ".vscode/mcp.json", "Token.json.bak"}) {
    EXPECT_TRUE(Secrets::by_content(path, kText)) << path;
    EXPECT_FALSE(Secrets::by_content(path, "{}")) << path;
  }
  for (const char* path : {"kubeconfig.go", "credentials.py", "package.json"})
    EXPECT_FALSE(Secrets::by_content(path, kText)) << path;
}

}  // namespace
}  // namespace smith::workspace
