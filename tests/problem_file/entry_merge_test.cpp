#include "problem_file/entry_merge.hpp"

#include <gmock/gmock.h>

#include <set>

#include "core/text.hpp"

namespace warpfit {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

const std::string first_writing = R"x(name = "k"
constraints = ["A < 9"]

[parameters]
A = { values = [1, 2], default = 1 }
B = { values = [1, 2], default = 1 }

[buffers]
y = { type = "f32", file = "{n}/y" }

[[launch]]
args = ["y", "i32(5)"]

[capture]
launches = [1]
)x";

const std::string second_writing = R"x(name = "k"
constraints = ["A < 9"]
other_sizes = [{ n = 2 }]

[parameters]
A = { values = [1, 2, 3], default = 1 }
B = { values = [1, 2], default = 1 }

[defines]
W = "A"

[buffers]
y = { type = "f32", file = "{n}x{m}/y" }

[[launch]]
args = ["y", "i32(m)"]

[capture]
launches = [1, 2]
)x";

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

MergedText merged_after(const std::string& from, const std::string& to) {
  return merge_entries(replaced(first_writing, from, to), hash_entries(first_writing), second_writing);
}

TEST(EntryMerge, AFileThatWasNotEditedBecomesTheFreshOneWithItsOwnLineEndings) {
  EXPECT_EQ(merged_after("launches = [1]", "launches = [7]").text, second_writing);
  const auto with_crlf = [](const std::string& text) { return join(split(text, '\n'), "\r\n"); };
  EXPECT_EQ(merge_entries(with_crlf(first_writing), hash_entries(first_writing), second_writing).text,
            with_crlf(second_writing));
}

TEST(EntryMerge, CommentsStayAndEverythingElseIsUpdated) {
  const MergedText merged = merged_after(R"x("i32(5)"])x", R"x("i32(5)"]  # my "note")x");
  EXPECT_THAT(merged.text, HasSubstr("# my \"note\"\nargs = [\"y\", \"i32(m)\"]"));
  EXPECT_THAT(merged.text, HasSubstr("launches = [1, 2]"));
  EXPECT_THAT(merged.conflicts, IsEmpty());
  const auto without_text = [](const std::string& text) {
    const EntryHashes hashes = hash_entries(text);
    return std::set(hashes.begin() + 1, hashes.end());
  };
  EXPECT_EQ(without_text(merged.text), without_text(second_writing));
}

TEST(EntryMerge, AKeyThatTheUserAddedJoinsAKeyThatChanged) {
  EXPECT_THAT(merged_after(R"("{n}/y" })", R"("{n}/y", rtol = 0.5 })").text,
              HasSubstr(R"(y = { type = "f32", file = "{n}x{m}/y", rtol = 0.5 })"));
}

TEST(EntryMerge, WhatBothChangedStaysTheUsersAndIsReported) {
  const MergedText merged = merged_after("A = { values = [1, 2]", "A = { values = [1]");
  EXPECT_THAT(merged.text, HasSubstr("A = { values = [1], default = 1 }"));
  EXPECT_THAT(merged.conflicts, ElementsAre("parameters.A.values = [1, 2, 3]"));
}

TEST(EntryMerge, WhatTheUserDeletedOrRewroteDoesNotComeBack) {
  EXPECT_THAT(merged_after("B = { values = [1, 2], default = 1 }\n", "").text, Not(HasSubstr("B =")));
  EXPECT_THAT(merged_after("constraints = [\"A < 9\"]\n", "").text, Not(HasSubstr("constraints")));
  EXPECT_THAT(merged_after("{ values = [1, 2], default = 1 }", "[4, 8]").text, HasSubstr("A = [4, 8]"));
}

}  // namespace
}  // namespace warpfit
