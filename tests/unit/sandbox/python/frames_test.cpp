#include "sandbox/python/frames.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/text.h"
#include "sandbox/python/output.h"
#include "support/results.h"

namespace smith::testing {
namespace {

using sandbox::Frame;

TEST(Frames, ArriveWholeHoweverTheyAreSplit) {
  EXPECT_TRUE(rc::check([](Frame frame) {
    frame.emplace_back("last");
    std::string unread;
    std::vector<Frame> taken;
    for (const char byte : join(sandbox::encode_frame(frame), "") + join(sandbox::encode_frame(frame), "")) {
      unread += byte;
      if (auto next = must(sandbox::take_frame(unread))) taken.push_back(*next);
    }
    RC_ASSERT(taken == (std::vector{frame, frame}));
  }));
}

TEST(Frames, ADamagedOneIsRefusedOrIsSomeOtherFrame) {
  EXPECT_TRUE(rc::check([](uint8_t place, char byte) {
    std::string bytes = join(sandbox::encode_frame({"done", "completed", "42"}), "");
    bytes[place % bytes.size()] = byte;
    const std::string damaged = bytes;
    const auto taken = sandbox::take_frame(bytes);
    if (taken && *taken) RC_ASSERT(join(sandbox::encode_frame(**taken), "") + bytes == damaged);
  }));
}

TEST(Frames, LargeFieldsArriveWhereverTheyStand) {
  const std::string large = std::string(70'000, 'x') + "end";
  for (const Frame& frame : {Frame{large}, Frame{"a", large}, Frame{large, "a"}, Frame{large, large, ""}}) {
    std::string unread = join(sandbox::encode_frame(frame), "");
    unread += unread;
    EXPECT_EQ(must(sandbox::take_frame(unread)), frame);
    EXPECT_EQ(must(sandbox::take_frame(unread)), frame);
    EXPECT_EQ(unread, "");
  }
}

TEST(Frames, AHugeOneIsRefusedBeforeItArrives) {
  std::string bytes = "\xff\xff\xff\x7f";
  EXPECT_FALSE(sandbox::take_frame(bytes));
}

TEST(StepOutput, ShowsCharactersWholeThoughTheyArriveByTheByte) {
  std::string shown;
  sandbox::StepOutput output(100, [&](std::string_view text) { shown += text; });
  for (const char byte : std::string_view("é😀x")) output.append({&byte, 1});
  EXPECT_EQ(output.finish("report"), "report");
  EXPECT_EQ(shown, "é😀x");
}

TEST(StepOutput, AFloodDoesNotCrowdOutTheTraceback) {
  sandbox::StepOutput output(100, {});
  output.append(std::string(1 << 20, 'x'));
  const std::string text = output.finish("ValueError: why");
  EXPECT_THAT(text, ::testing::EndsWith("x\n[A step shows 100 bytes at most. Print the rest in another step.]\n"
                                        "ValueError: why"));
  EXPECT_LT(text.size(), 270U);
}

}  // namespace
}  // namespace smith::testing
