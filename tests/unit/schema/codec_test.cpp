#include "schema/codec.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/text.h"
#include "support/results.h"

namespace smith::testing {
namespace {

using ::testing::HasSubstr;

enum class Colour { red, green };
constexpr auto names_of(Colour /*colour*/) { return schema::names("red", "green"); }

struct Pen {
  Colour colour = Colour::red;
  int width = 2;
  bool operator==(const Pen&) const = default;
  static constexpr auto fields() {
    return std::tuple{schema::required("colour", &Pen::colour, "Its ink"),
                      schema::optional("width", &Pen::width).between(1, 9)};
  }
};

struct Case {
  std::vector<Pen> pens;
  std::optional<std::string> owner;
  std::map<std::string, int64_t> stock;
  bool operator==(const Case&) const = default;
  static constexpr auto fields() {
    return std::tuple{schema::required("pens", &Case::pens), schema::optional("owner", &Case::owner),
                      schema::optional("stock", &Case::stock)};
  }
};

std::string complaint(std::string_view text) {
  return error_of(schema::parse<Case>(text, schema::Unknown::refuse)).message;
}

TEST(Codec, ErrorsGiveThePathAndWhatWasExpected) {
  EXPECT_EQ(complaint("[]"), "expected an object, found an array");
  EXPECT_EQ(complaint("{}"), "pens: missing; expected an array");
  EXPECT_EQ(complaint(R"({"pens": [{"colour": 7}]})"), "pens[0].colour: expected one of red, green, found 7");
  EXPECT_EQ(complaint(R"({"pens": [{"colour": "red", "width": 10}]})"),
            "pens[0].width: expected an integer of at most 9, found 10");
  EXPECT_EQ(complaint(R"({"pens": [], "onwer": 1})"), "onwer: unknown field; expected one of pens, owner, stock");
  EXPECT_THAT(complaint(R"({"pens": [], "stock": {"a": 1e30}})"), HasSubstr("stock.a: expected an integer of at most"));
}

TEST(Codec, AbsentAndNullKeepTheDefault) {
  EXPECT_EQ(must(schema::parse<Pen>(R"({"colour": "green", "width": null, "more": 1})")), (Pen{Colour::green, 2}));
}

TEST(Codec, ReadsBackWhatItWrites) {
  EXPECT_TRUE(rc::check([](const std::string& owner, int32_t count, bool green) {
    const Case written{{{green ? Colour::green : Colour::red, 9}}, valid_utf8(owner), {{valid_utf8(owner), count}}};
    RC_ASSERT(must(schema::parse<Case>(to_text(schema::write(written)))) == written);
  }));
}

TEST(Codec, DescribesARecordAsJsonSchema) {
  EXPECT_EQ(to_text(schema::describe<Pen>()),
            R"({"type":"object","properties":{"colour":{"type":"string","enum":["red","green"],)"
            R"("description":"Its ink"},"width":{"type":"integer","minimum":1,"maximum":9}},"required":["colour"]})");
}

TEST(Json, RefusesWhatIsTooDeepOrTooWide) {
  EXPECT_THAT(complaint(std::string(1'000'000, '[')), HasSubstr("levels deep"));
  std::string wide = "{";
  for (size_t key = 0; key <= kMaxJsonKeys; ++key) wide += fmt::format("\"{}\":0,", key);
  EXPECT_THAT(complaint(wide), HasSubstr("keys"));
  EXPECT_TRUE(parse_json("\"\\\"" + std::string(1000, '[') + "\""));
}

TEST(Json, ASyntaxErrorGivesItsLine) { EXPECT_THAT(complaint("{\n\"pens\": ]"), HasSubstr("line 2")); }

}  // namespace
}  // namespace smith::testing
