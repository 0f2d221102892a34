#include "core/expression.hpp"

#include <gtest/gtest.h>

#include "core/text.hpp"
#include "system/process.hpp"
#include "tests/support/paths.hpp"

namespace warpfit {
namespace {

const NamedValues scope{{"a", 7}, {"b", -3}, {"zero", 0}, {"x", 2.5}, {"yes", true}, {"word", "f32"}};

std::string values_of(const std::string& text, const NamedValues& names = scope) {
  std::vector<std::string> words;
  for (const Value& value : Expression(text).evaluate_list(names)) words.push_back(value.text());
  return join(words, " ");
}

void expect_error(const std::string& text, const std::string& part) {
  try {
    Expression(text, {"p.toml", 12}).evaluate_list(scope);
    ADD_FAILURE() << "accepted " << text.substr(0, 80);
  } catch (const InputError& error) {
    const std::string message = error.what();
    EXPECT_TRUE(message.starts_with("p.toml:12: ")) << message;
    EXPECT_NE(message.find(part), std::string::npos) << message;
  }
}

std::string repeated(const std::string& text, int times) {
  std::string result;
  while (times-- > 0) result += text;
  return result;
}

// Tells 1 from 1.0 and true, which compare equal.
template <class Evaluate>
std::string typed_answer(Evaluate evaluate) {
  try {
    const Value value = evaluate();
    return std::to_string(value.storage().index()) + ":" + value.text();
  } catch (const InputError&) {
    return "error";
  }
}

TEST(Expression, GivesPythonsAnswers) {
  constexpr int count = 10'000;
  const ProcessResult python =
      run_process({"python3", testing::source_path("tests/core/python_answers.py"), std::to_string(count)});
  ASSERT_TRUE(python.ok()) << python.err;
  int values = 0;
  for (const std::string& line : split(python.out, '\n')) {
    const std::vector<std::string> fields = split(line, '\t');
    if (fields.size() != 3) continue;
    const std::string& text = fields[0];
    const std::string expected = fields[1] == "error" ? "error" : typed_answer([&] {
      return fields[1] == "float" ? Value(std::strtod(fields[2].c_str(), nullptr)) : Value::parse(fields[2]);
    });
    ASSERT_EQ(typed_answer([&] { return Expression(text).evaluate(scope); }), expected) << text;
    const std::vector<Value> variables{7, 2.5};
    ASSERT_EQ(typed_answer([&] { return Expression(text).bind(scope, {"a", "x"}).evaluate(variables); }), expected)
        << text;
    values += expected == "error" ? 0 : 1;
  }
  EXPECT_GT(values, count / 2);
}

TEST(Expression, HasWhatPythonLacks) {
  EXPECT_EQ(values_of("[ceil_div(7, 2), ceil_div(8, 2), ceil_div(-7, 2), ceil_div(0, 5)]"), "4 4 -3 0");
  EXPECT_EQ(values_of("[true, false]"), "true false");
  EXPECT_EQ(values_of("2 * device.units", {{"device.units", 54}}), "108");
}

TEST(Expression, ReadsListsAsProblemFilesWriteThem) {
  EXPECT_EQ(values_of("[1, 2] + list(range(32, 64+1, 16))"), "1 2 32 48 64");
  EXPECT_EQ(values_of("[2**i\r\n for i in range(4)]"), "1 2 4 8");
  EXPECT_EQ(values_of(R"(['unsigned int', "it's", 'a\'b'])"), "unsigned int it's a'b");
  EXPECT_EQ(values_of("a in {1, 7} and math.floor(x)"), "2");
}

TEST(Expression, ListsItsFreeNamesOnce) {
  const Expression expression("max(n, m) + sum([i * n for i in range(k)]) + min");
  EXPECT_EQ(expression.names(), (std::vector<std::string>{"n", "m", "k", "min"}));
}

TEST(Expression, RefusesAnUnknownNameEvenInABranchNeverTaken) {
  expect_error("a or wrod", "column 6: unknown name 'wrod'; did you mean 'word'?");
  expect_error("ceildiv(a, 2)", "did you mean 'ceil_div'?");
}

TEST(Expression, SaysWhatIsWrong) {
  expect_error("a > 1 && b", "column 7: write 'and' for '&&'");
  expect_error("a = 1", "write '=='");
  expect_error("(a + 1", "expected ')', found the end");
  expect_error("", "expected a value");
  expect_error("1.5f", "'1.5f' is not a number");
  expect_error("'open", "no closing quote");
  expect_error("a \xE2\x89\xA4 4", "not printable ASCII");
  expect_error("ceil_div(a)", "too few arguments for ceil_div()");
  expect_error("a % zero", "division by zero");
  expect_error("word + 1", "cannot add the string 'f32' and 1");
  expect_error("[[1], 2]", "not a list");
}

TEST(Expression, RefusesIntegersPast64Bits) {
  EXPECT_EQ(values_of("[2**62 - 1 + 2**62, -2**62 * 2, (-2**62 * 2) % -1]"),
            "9223372036854775807 -9223372036854775808 0");
  for (const char* text : {"2**63", "1 << 63", "2**62 + 2**62", "-(-2**62 * 2)", "(-2**62 * 2) // -1", "9**9**9",
                           "abs(-2**62 * 2)", "gcd(-2**62 * 2, 2)"}) {
    expect_error(text, "overflow");
  }
  expect_error("9223372036854775808", "does not fit");
  expect_error("int(1e19)", "does not fit");
}

TEST(Expression, RefusesWhatPassesItsLimits) {
  EXPECT_EQ(Expression("len(range(10**6))").evaluate({}), Value(1'000'000));
  for (const char* text : {"range(10**6 + 1)", "range(2**62, 2**62 + 10**7)", "[0] * 10**12", "'a' * 10**12"}) {
    expect_error(text, "limit of 1000000 items");
  }
  expect_error("[0 for i in range(10**5) for j in range(10**5) if 0]", "limit of 10000000 steps");
  expect_error("['a' * 10**6] * 10**6", "limit of 10000000 steps");
  expect_error(repeated("1 or ", 30'000) + "1", "limit of 100000 characters");
  for (const char* opening : {"(", "[", "-", "not ", "2**", "1+", "1 if 1 else ", "abs(", "[1 for k in "}) {
    expect_error(repeated(opening, 5000) + "1", "limit of 200 levels");
  }
  expect_error("[1" + repeated(" for k in [1]", 5000) + "]", "limit of 200 levels");
}

TEST(BoundExpression, OutlivesItsExpressionAndConstants) {
  const BoundExpression bound =
      Expression("names + 'x' if i in range(n) else 'none'").bind({{"n", 3}, {"names", repeated("long", 9)}}, {"i"});
  EXPECT_EQ(bound.evaluate(std::vector<Value>{2}).text(), repeated("long", 9) + "x");
  EXPECT_EQ(bound.evaluate(std::vector<Value>{3}).text(), "none");
}

}  // namespace
}  // namespace warpfit
