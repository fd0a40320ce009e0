#include "workspace/images/reference.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "schema/codec.h"
#include "support/results.h"
#include "workspace/images/manifest.h"

namespace smith::images {
namespace {

using testing::error_of;
using testing::must;

TEST(Reference, HasOneNameForEachSpelling) {
  for (const char* text : {"python", "python:latest", "library/python", "docker://docker.io/library/python"}) {
    EXPECT_EQ(must(parse_reference(text)).name, "python:latest");
    EXPECT_EQ(must(parse_reference(text)).source, "docker://docker.io/library/python:latest");
  }
  EXPECT_EQ(must(parse_reference("swebench/sweb.eval.x86_64.a_1776_b-1")).source,
            "docker://docker.io/swebench/sweb.eval.x86_64.a_1776_b-1:latest");
  EXPECT_EQ(must(parse_reference("host:5000/a:V_1@sha256:ab")).name, "host:5000/a@sha256:ab");
  EXPECT_EQ(must(parse_reference("docker:24")).registry, "docker.io");
  EXPECT_EQ(must(parse_reference("oci:/a/../b:tag")).name, "oci:/b:tag");
  EXPECT_EQ(must(parse_reference("docker-daemon:a:1")).engine_name, "docker.io/library/a:1");
}

TEST(Reference, RefusesWhatCouldPassForAFlagOrAPath) {
  for (const char* text : {"", "--help", "a b", "../a", "a//b", "a:", "A", "a\nb", "oci:", "docker-daemon:-a"}) {
    EXPECT_EQ(error_of(parse_reference(text)).cause, Cause::input) << text;
  }
}

TEST(Reference, OnlyLoopbackGoesWithoutACertificate) {
  for (const char* text : {"localhost/a", "localhost:5000/a", "127.0.0.2:1/a", "[::1]:5000/a"}) {
    EXPECT_TRUE(must(parse_reference(text)).is_on_loopback()) << text;
  }
  for (const char* text : {"localhost", "localhost.example/a", "127.0.0.1.example/a", "10.0.0.1/a"}) {
    EXPECT_FALSE(must(parse_reference(text)).is_on_loopback()) << text;
  }
}

TEST(Manifest, RefusesADigestThatIsAPath) {
  const Json blob = {{"digest", "sha256:" + std::string(61, 'a') + "/.."}, {"size", 1}};
  EXPECT_THAT(error_of(read_manifest({{"config", blob}, {"layers", Json::array({blob})}})).message,
              ::testing::HasSubstr("no SHA-256 digest"));
}

std::vector<Blob> layers_of(const std::vector<bool>& are_large, std::string_view mark) {
  std::vector<Blob> layers;
  for (const bool is_large : are_large) {
    layers.push_back({"", fmt::format("{}{}", mark, layers.size()), is_large ? 5'000'000U : 5U});
  }
  return layers;
}

RC_GTEST_PROP(Stages, CoverEachLayerOnceAndAreSharedUpToTheLastLargeOneInCommon,
              (const std::vector<bool>& common, const std::vector<bool>& one, const std::vector<bool>& other)) {
  const auto stages_with = [&](std::vector<bool> own, std::string_view mark) {
    own.push_back(true);
    std::vector<Blob> layers = layers_of(common, "common");
    for (const Blob& layer : layers_of(own, mark)) layers.push_back(layer);
    const std::vector<Stage> stages = cut_into_stages(layers);
    size_t end = 0;
    for (const Stage& stage : stages) RC_ASSERT(stage.first_layer == std::exchange(end, stage.end_layer));
    RC_ASSERT(end == layers.size());
    return stages;
  };
  const std::vector<Stage> first = stages_with(one, "one");
  const std::vector<Stage> second = stages_with(other, "other");
  const auto parted = std::ranges::mismatch(first, second, {}, &Stage::id, &Stage::id);
  RC_ASSERT(parted.in1 - first.begin() == std::ranges::count(common, true));
}

}  // namespace
}  // namespace smith::images
