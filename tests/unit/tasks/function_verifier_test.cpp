#include <gmock/gmock.h>

#include "sandbox/python/python.h"
#include "support/results.h"
#include "tasks/function/verifier.h"

namespace smith::testing {
namespace {

using ::testing::HasSubstr;

// Real steps, in a real sandbox.
class FunctionVerifierTest : public ::testing::Test {
 protected:
  std::optional<Verdict> step(const std::string& code) {
    return must(verifier_.review(code, must(python_.run(code, deadline_)), deadline_));
  }

  Deadline deadline_ = Deadline::after(Seconds(120));
  sandbox::Setup setup_ = must(sandbox::prepare({}, deadline_));
  sandbox::Python python_{setup_, {}};
  functions::FunctionVerifier verifier_{
      {.function = "f", .signature = "def f(x):", .tests = {"assert f(4) == 3", "assert f(9) == 4"}}, setup_};
};

TEST_F(FunctionVerifierTest, TheCandidateIsTheFunctionAndWhatItNeeds) {
  EXPECT_FALSE(step("import math, re\nimport json\nTABLE = {}\nfor k in range(2):\n    TABLE[k] = k\nunused = 5"));
  const Verdict verdict = step(
                              "def root(x): return math.isqrt(x)\n"
                              "def f(x):\n    result = root(x)\n    return result + TABLE[1]\n"
                              "result = f(4)\nassert result == 99\nprint(f(9))")
                              .value();
  EXPECT_EQ(
      verdict.answer,
      "import math, re\n\nTABLE = {}\n\nfor k in range(2):\n    TABLE[k] = k\n\ndef root(x): return math.isqrt(x)\n\n"
      "def f(x):\n    result = root(x)\n    return result + TABLE[1]\n");
  EXPECT_TRUE(verdict.verified);
}

TEST_F(FunctionVerifierTest, AForgottenImportIsAddedUnlessTheNameIsTheModelsOwn) {
  const std::string code = "pi = 1\n\ndef f(re: List):\n    return math.floor(sqrt(re)) + pi\n";
  const Verdict verdict = step(code).value();
  EXPECT_EQ(verdict.answer, "from math import sqrt\nfrom typing import List\nimport math\n\n" + code);
  EXPECT_TRUE(verdict.verified);
}

TEST_F(FunctionVerifierTest, MendingAHelperMakesANewCandidate) {
  const Verdict first = step("def g(x): return 3\ndef f(x): return g(x)").value();
  EXPECT_EQ(first.feedback, "1 of 2 tests passed.\nassert f(9) == 4\n  expected 4, got 3");
  EXPECT_FALSE(step("print(f(9))"));
  EXPECT_TRUE(step("def g(x): return int(x ** .5) + 1").value().verified);
}

TEST_F(FunctionVerifierTest, ASubmittedTextIsCheckedAloneAndExactly) {
  step("import math");
  const Verdict lacking = step("final_answer('def f(x): return math.isqrt(x) + 1')").value();
  EXPECT_FALSE(lacking.accepted);
  EXPECT_THAT(lacking.feedback, HasSubstr("NameError: name 'math' is not defined, at `def f(x)"));
  EXPECT_EQ(step("final_answer('f = lambda x: x // 5 + 3 # kept')").value().answer, "f = lambda x: x // 5 + 3 # kept");
}

TEST_F(FunctionVerifierTest, AnAnswerMustPassAsAScriptToo) {
  const auto submit = [&](const std::string& before, const std::string& after) {
    return step("final_answer('''" + before + "def f(x): return x // 5 + 3\n" + after + "''')").value();
  };
  const std::string main = "import sys\nif __name__ == '__main__':\n    ";
  for (const char* body : {"assert f(1) == 9", "sys.exit(0)", "input()", "sys.stdin.read()", "f = abs",
                           "import unittest; unittest.main()", "get_manual()", "print(chr(0xd800))"}) {
    const Verdict verdict = submit("", main + body);
    EXPECT_FALSE(verdict.accepted) << body;
    EXPECT_THAT(verdict.feedback, HasSubstr("fails as a script")) << body;
  }
  EXPECT_FALSE(submit("# coding: ascii\n", "# é").accepted);
  EXPECT_TRUE(submit("# coding: utf-8\n", main + "print(f(1), 'é')").verified);
  EXPECT_THAT(must(verifier_.run_tests("def f(x): return x // 5 + 3\n" + main + "f = abs", std::nullopt, deadline_)),
              HasSubstr("fails as a script"));
}

TEST_F(FunctionVerifierTest, AnAnswerServesItsTestsAsItWouldInAScript) {
  functions::FunctionVerifier verifier({.function = "f", .tests = {"assert math.isclose(sum(f(1)), 3)"}}, setup_);
  const auto review = [&](const std::string& source) {
    const std::string code = "final_answer('''" + source + "''')";
    return must(verifier.review(code, must(python_.run(code, deadline_)), deadline_)).value();
  };
  EXPECT_FALSE(review("sum = 0\ndef f(x): return [x, 2]").accepted);
  const Verdict right = review("def f(x): return [x, 2]");
  EXPECT_TRUE(right.verified);
  EXPECT_EQ(right.answer, "def f(x): return [x, 2]\n\nimport math\n");
}

TEST_F(FunctionVerifierTest, AnAnswerThatIsNoFunctionIsTurnedBack) {
  EXPECT_THAT(step("final_answer('ALL TESTS PASSED')").value().feedback, HasSubstr("def f(x):"));
}

TEST_F(FunctionVerifierTest, AFreshStartForgetsEarlierSteps) {
  step("OFFSET = 3");
  verifier_.reset();
  EXPECT_THAT(step("def f(x): return x // 5 + OFFSET").value().feedback, HasSubstr("NameError"));
}

TEST_F(FunctionVerifierTest, TheModelsOwnTestsAreReportedButVerifyNothing) {
  const std::vector<std::string> own{"assert f(4) == 0"};
  EXPECT_EQ(must(verifier_.run_tests("def f(x): return 0", own, deadline_)),
            R"({"success":true,"output":"ALL TESTS PASSED"})");
  EXPECT_FALSE(step("pass").value().accepted);
  EXPECT_THAT(must(verifier_.run_tests("def f(x): return 0", std::nullopt, deadline_)), HasSubstr("expected 3, got 0"));
}

}  // namespace
}  // namespace smith::testing
