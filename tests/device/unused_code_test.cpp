#include "source/preprocessed/unused_code.hpp"

#include <gmock/gmock.h>

#include <algorithm>

namespace warpfit::preprocessed {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

const std::string system_mark = "# 1 \"library.h\" 1 3\n";
const std::string user_mark = "\n# 1 \"k.cu\" 2\n";

// What is left of a library, and of a kernel with this body.
std::string left_of(const std::string& library, const std::string& body, const std::string& host_code = "") {
  const std::string text =
      system_mark + library + user_mark + host_code + "\n__attribute__((global)) void k() { " + body + " }\n";
  const std::string left = without_unused_code(text, 0);
  EXPECT_EQ(std::ranges::count(left, '\n'), std::ranges::count(text, '\n'));
  return left;
}

TEST(UnusedCode, KeepsWhatTheKernelReachesAndLeavesOutHostCode) {
  const std::string left = left_of(R"(namespace lib { inline namespace v1 {
    template <class T, bool = (sizeof(T) > 4)> struct Inner { T value; };
    template <class T> using Outer = Inner<T>;
    template <class T> void sort_on_host(T* first) { first->compare("}"); }
    extern "C" { int c_function(int); }
  } })",
                                   "lib::Outer<int> x;", "int main() {\n  lib::sort_on_host(0);\n}");
  EXPECT_THAT(left, AllOf(HasSubstr("struct Inner"), HasSubstr("using Outer"), HasSubstr("inline namespace v1")));
  EXPECT_THAT(left, AllOf(Not(HasSubstr("sort_on_host")), Not(HasSubstr("main")), Not(HasSubstr("c_function"))));
  EXPECT_EQ(std::ranges::count(left, '{'), std::ranges::count(left, '}'));
}

// Leaving out any of these would compile, and give other code.
TEST(UnusedCode, KeepsSpecializationsAndOverloadsThatNothingNames) {
  for (const char* silent :
       {"template <class T> struct Traits<T*> : Base<T, 2> { int special; };",
        "template <> int Traits<int>::size() { return special; }", "template <> int Alias::size() { return special; }",
        "template <> int lib::pick<int>() { return special; }", "int pick(float special);",
        "template <class T> bool operator<(Traits<T>, Traits<T>) { return special; }",
        "template <class T> bool operator==(T, T) { return special; }",
        "template <class T> int* begin(Traits<T>& special);", "using other::pick;"}) {
    const std::string declared =
        "template <class T> struct Traits { int size(); };\nnamespace lib { template <class T> int pick(); }\n"
        "typedef Traits<float> Alias;\n";
    EXPECT_THAT(left_of(declared + silent, "Traits<int*> t; t.size(); lib::pick<int>();"), HasSubstr(silent));
  }
}

TEST(UnusedCode, LeavesOutTheMembersAndOperatorsOfAnUnusedClass) {
  const std::string left = left_of(R"(struct Stream { Stream(); int size(); int a, b; };
    Stream::Stream() : a{1}, b{2} { hidden(); }
    int Stream::size() { return 0; }
    Stream& operator<<(Stream& stream, int);
    constexpr int kept = 1'000;)",
                                   "x.size(kept);");
  EXPECT_THAT(left, AllOf(Not(HasSubstr("Stream")), Not(HasSubstr("hidden")), HasSubstr("kept = 1'000;")));
}

TEST(UnusedCode, LeavesOutALibraryThatOnlyItsOwnSpecializationsName) {
  const std::string library = R"(template <class T, class = void> struct Traits {};
    namespace lib { enum Flag { on }; template <class T> struct Pointer {}; int min(int, int); }
    template <class T> struct Traits<lib::Pointer<T>> { int of_pointer; };
    template <class T> void swap(T&, T&);
    template <class T> void swap(const ::lib::Pointer<T>& swapped, int);)";
  const std::string body = "Traits<int> t; swap(min(1, 2), t);";
  EXPECT_THAT(left_of(library, body),
              AllOf(Not(HasSubstr("Flag")), Not(HasSubstr("int min")), Not(HasSubstr("Pointer"))));
  EXPECT_THAT(left_of(library, body + "lib::Pointer<int> p;"),
              AllOf(HasSubstr("int min"), HasSubstr("of_pointer"), HasSubstr("swapped")));
  // These can be chosen for types that are not the library's.
  for (const char* open :
       {"template <class T> struct Traits<T, typename lib::Pointer<T>::type> { int open; };",
        "template <class T> struct Traits<lib::Alias<T>> { int open; };", "void swap(lib::Pointer<int> open, int);"}) {
    EXPECT_THAT(left_of(library + "namespace lib { template <class T> using Alias = T; }" + open, body),
                HasSubstr(open));
  }
}

TEST(UnusedCode, KeepsDeclarationsWithSeveralNamesOrWithAHiddenOne) {
  for (const char* declaration : {"enum Colour { red, wanted };", "int first = 1, wanted = 2;", "struct A {} wanted;",
                                  "typedef struct B { int i; } wanted;", "void (*wanted)(int);", "struct C* wanted;",
                                  "template <class T> T (wanted)(T a, T b) { return a; }", "int wanted[2] = {1, 2};"}) {
    EXPECT_THAT(left_of(declaration, "wanted;"), HasSubstr(declaration));
  }
}

TEST(UnusedCode, KeepsTheUsersAssertionsAndOtherKernels) {
  const std::string left =
      left_of("static_assert(sizeof(Library) == 4);", "",
              "static_assert(16 * 16 <= 1024);\n__attribute__((global)) void other() {}\n"
              "template <int N> __attribute__((global)) void never_launched() {}\nint warpfit_address_0;");
  EXPECT_THAT(left, AllOf(HasSubstr("16 * 16"), HasSubstr("other()"), HasSubstr("warpfit_address_0")));
  EXPECT_THAT(left, AllOf(Not(HasSubstr("Library")), Not(HasSubstr("never_launched"))));
}

TEST(UnusedCode, APragmaGoesWithItsDeclarationUnlessItOutlastsIt) {
  const std::string left = left_of(R"cpp(int before;
#pragma pack(push, 1)
#pragma nv_exec_check_disable
                                         void unused() {
#pragma unroll
                                           print(R"(" }
  )");
                                         }
                                         struct Packed {
                                           char c;
                                           int i;
                                         };)cpp",
                                   "Packed p;");
  EXPECT_THAT(left, AllOf(HasSubstr("#pragma pack(push, 1)"), HasSubstr("struct Packed")));
  EXPECT_THAT(left, AllOf(Not(HasSubstr("nv_exec")), Not(HasSubstr("unroll")), Not(HasSubstr("print"))));
}

TEST(UnusedCode, TouchesNothingBeforeTheStart) {
  EXPECT_EQ(without_unused_code("int early; int late;", 10), "int early;");
}

}  // namespace
}  // namespace warpfit::preprocessed
