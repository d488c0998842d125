#include <filesystem>

#include "tests/commands/fixture.hpp"

namespace ct::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string source(const std::string& name, const std::string& body,
                   const std::string& parameters = "in u8 x[n<=4], out u8 y[n]") {
  return "#include <cotenant/kernel.h>\nCOTENANT_KERNEL(" + name + ", \"" + parameters +
         "\") {\n  uint8_t* x = COTENANT_ARG(uint8_t, 0);\n  uint8_t* y = COTENANT_ARG(uint8_t, "
         "1);\n" +
         "  COTENANT_FOR_EACH(i, COTENANT_COUNT(0)) { " + body + " }\n}\n";
}

class Kernel : public CommandTestWithDaemon {
 protected:
  std::string call(const std::string& kernel, const std::string& input) const {
    succeed({"call", kernel, "--in", "x=" + write("x.raw", input), "--out", "y=" + path("y.raw")});
    return read("y.raw");
  }
};

TEST_F(Kernel, TemplatesWorkAsTheyAreWritten) {
  const float input[] = {1, 2.5, -3};
  const float doubled[] = {2, 5, -6};
  const std::vector<std::pair<Arguments, std::string>> ways{
      {{"kernel", "new", path("plain")}, "plain.c"},
      {{"kernel", "new", path("named.cpp")}, "named.cpp"},
      {{"kernel", "new", "chosen", "--lang", "c++", "-o", path("chosen.cc")}, "chosen.cc"}};
  for (const auto& [command, file] : ways) {
    const std::string name = file.substr(0, file.find('.'));
    EXPECT_EQ(succeed(command), path(file) + "\n");
    EXPECT_EQ(json_of({"kernel", "add", path(file), "--json"}).at(0)["name"], name);
    EXPECT_THAT(succeed({"kernel", "test", name}), HasSubstr("passed"));
    EXPECT_EQ(call(name, {reinterpret_cast<const char*>(input), sizeof input}),
              std::string(reinterpret_cast<const char*>(doubled), sizeof doubled));
    EXPECT_THAT(refusal(command), HasSubstr("exists"));
  }
  EXPECT_THAT(refusal({"kernel", "new", path("my-kernel")}),
              HasSubstr("letters, digits and underscores"));
}

TEST_F(Kernel, CanBeReplacedRemovedAndHideABuiltInOne) {
  succeed({"kernel", "add",
           write("a b;$(x).C", "\xef\xbb\xbf" + source("merge", "y[i] = x[i] + 1;\r\n"))});
  EXPECT_EQ(call("merge", "abcdefghi"), "bcdefghij");
  succeed(
      {"kernel", "add", "--flag=-DSTEP=2", write("k.c", source("merge", "y[i] = x[i] + STEP;"))});
  EXPECT_EQ(call("merge", "abcde"), "cdefg");
  succeed({"kernel", "remove", "merge"});
  EXPECT_THAT(succeed({"kernel", "list"}), HasSubstr("values[2048]"));
  EXPECT_THAT(refusal({"kernel", "remove", "merge"}), HasSubstr("built in"));
  EXPECT_THAT(refusal({"kernel", "remove", "nonesuch"}), HasSubstr("unknown kernel"));
}

TEST_F(Kernel, ThatIsBrokenIsRefusedAndReplacesNothing) {
  succeed({"kernel", "add", write("k.c", source("k", "y[i] = x[i];"))});
  const auto refusal_of = [&](const std::string& file, const std::string& text) {
    return refusal({"kernel", "add", write(file, text)});
  };
  EXPECT_THAT(refusal_of("k.c", source("k", "y[i] = oops;")),
              AllOf(HasSubstr("k.c:5:"), HasSubstr("oops"), HasSubstr("add it again")));
  EXPECT_THAT(refusal_of("k.c", "int absent(void);\n" + source("k", "y[i] = absent();")),
              HasSubstr("absent"));
  EXPECT_THAT(refusal_of("k.c", source("k", "", "in float x")), HasSubstr("the type is one of"));
  EXPECT_THAT(refusal_of("k.c", "int f(void) { return 0; }"), HasSubstr("kernel new"));
  EXPECT_THAT(
      refusal_of("k.c",
                 source("k", "") +
                     "__attribute__((constructor)) static void f(void) { __builtin_trap(); }"),
      HasSubstr("constructors"));
  EXPECT_THAT(refusal_of("k.txt", "hello"), HasSubstr("neither a shared object nor PTX"));
  EXPECT_THAT(refusal_of("k.ptx", ".version 7.0 .entry // cotenant-kernel/9 k 1x1 ()"),
              HasSubstr("ABI 9"));
  EXPECT_THAT(refusal_of("k.ptx", ".version 7.0 .entry // cotenant-kernel/1 k 1x1 (in u8 z)"),
              HasSubstr("make them agree"));
  std::string foreign = os::read_file(COTENANT_OWN_KERNELS, 1U << 24U).value();
  foreign[18] = 2;  // the machine that it is for
  EXPECT_THAT(refusal_of("k.so", foreign), HasSubstr("built for another processor"));
  EXPECT_THAT(refusal({"kernel", "add", path("missing.c")}), HasSubstr("No such file"));
  EXPECT_EQ(call("k", "still here"), "still here");
}

TEST_F(Kernel, TestFindsTheUsualMistakesWithoutAddingTheFile) {
  const auto verdict_on = [&](const std::string& body) {
    const Ran ran = cotenant({"kernel", "test", write("k.c", source("tried", body))});
    EXPECT_EQ(ran.exit_code, 1);
    return ran.out;
  };
  EXPECT_THAT(verdict_on("if (i != 2) y[i] = x[i];"), HasSubstr("write every output"));
  EXPECT_THAT(verdict_on("y[i] = x[i]++;"), HasSubstr("declare that inout"));
  EXPECT_THAT(verdict_on("*(volatile uint8_t*)(uintptr_t)x[i] = y[i];"), HasSubstr("SIGSEGV"));
  const std::string asserting =
      "#include <assert.h>\n" + source("tried", "assert(x[i] > 100 + y[i]);");
  EXPECT_THAT(cotenant({"kernel", "test", write("k.c", asserting)}).err, HasSubstr("x[i] > 100"));
  EXPECT_THAT(succeed({"kernel", "list"}), Not(HasSubstr("tried")));
  EXPECT_EQ(json_of({"kernel", "test", "aes", "empty", "--json"}).size(),
            2 * json_of({"devices", "--json"}).size());
}

TEST_F(Kernel, StoreSkipsADamagedFileAndRefusesANewerFormat) {
  succeed(
      {"kernel", "add", write("a.c", source("good", "y[i] = x[i];") + source("bad", "y[i] = 0;"))});
  kill_daemon();
  const std::string damaged = fmt::format("state/kernels/{}/bad.cpu", ::geteuid());
  ::unlink(path(damaged).c_str());  // a link to the image that both kernels are in
  write(damaged, "garbage");
  write("state/format", "2\n");
  EXPECT_THAT(refusal({"serve", "--state", path("state")}), HasSubstr("has format '2'"));
  write("state/format", "1\n");
  start_daemon({});
  EXPECT_EQ(call("good", "kept"), "kept");
  EXPECT_THAT(refusal({"call", "bad"}), HasSubstr("unknown kernel"));
  EXPECT_EQ(read(damaged), "garbage");
}

}  // namespace
}  // namespace ct::test
