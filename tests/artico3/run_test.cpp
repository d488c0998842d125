#include <fcntl.h>

#include <csignal>
#include <filesystem>

#include "fpga/design.hpp"
#include "os/fd.hpp"
#include "os/process.hpp"
#include "tests/artico3/fixture.hpp"

namespace ct::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kExample = COTENANT_SOURCE_DIR "/examples/artico3";

// Adds its argument to a word, and prints the sum when stdin has ended.
constexpr const char* kAdder = R"(
#include <stdio.h>
#include "artico3.h"
int main(int argc, char** argv) {
  artico3_init();
  artico3_kernel_create("add", 16384, 2, 4);
  artico3_load("add", 0, 0, 0, 0);
  a3data_t amount = argc > 1 ? atoi(argv[1]) : 1;
  artico3_kernel_wcfg("add", 0, &amount);
  a3data_t* in = artico3_alloc(4, "add", "in", A3_P_I);
  a3data_t* out = artico3_alloc(4, "add", "out", A3_P_O);
  if (argc > 2) fclose(fopen(argv[2], "w"));
  while (argc > 2 && getchar() != EOF) {}
  *in = 100;
  artico3_kernel_execute("add", 1, 1);
  artico3_kernel_wait("add");
  printf("%u\n", *out);
})";

class Artico3Run : public Artico3Test {
 protected:
  void put(const std::string& name, std::string_view text) {
    std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
    write(name, text);
  }

  void put_adder(std::string_view body = "out[0] = in[0] + *amount;") {
    put("p/build.cfg", "[General]\nTargetBoard = pynq,c\n[A3Kernel@Add]\nHwSource = hls\n");
    put("p/src/application/main.c", kAdder);
    put("p/src/a3_add/hls/add.cpp",
        fmt::format(
            "#include \"artico3.h\"\nA3_KERNEL(a3reg_t amount, a3in_t in, a3out_t out) {{ {} }}",
            body));
  }

  Arguments run_with(const Arguments& arguments) {
    Arguments all{"artico3", "run", path("p"), "--"};
    all.insert(all.end(), arguments.begin(), arguments.end());
    return all;
  }

  // An adder that has loaded its kernel, and goes on when `input` is closed.
  Background start_waiting(const std::string& amount, os::Fd& input) {
    auto pipe = os::make_pipe().value();
    input = std::move(pipe.second);
    Background run = start(run_with({amount, path(amount)}), {}, {.input = pipe.first.get()});
    EXPECT_TRUE(eventually([&] { return read(amount).empty() || !is_running(run.pid()); }));
    return run;
  }

  std::vector<std::string> project_files() {
    std::vector<std::string> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path("p")))
      files.push_back(fmt::format("{} {}", entry.path().string(),
                                  entry.last_write_time().time_since_epoch().count()));
    return files;
  }
};

TEST_F(Artico3Run, RunsTheExampleWithNoDaemon) {
  const Ran ran = cotenant({"artico3", "run", kExample, "--", "16"});
  EXPECT_EQ(ran.exit_code, 0);
  EXPECT_EQ(ran.out, "100 rounds on 16 slots: 0 wrong words\n");
  EXPECT_THAT(ran.err, AllOf(HasSubstr("private daemon"), HasSubstr("saxpy runs on CPU slots")));
  EXPECT_THAT(refusal({"artico3", "run", kExample, "--slots", "board", "--", "5"}),
              HasSubstr("there is no slot 4"));
}

TEST_F(Artico3Run, BuildsAFolderThatRunsWhereverItIsMoved) {
  EXPECT_EQ(succeed({"artico3", "build", kExample, "-o", path("here")}), path("here/saxpy\n"));
  std::filesystem::rename(path("here"), path("there"));
  const auto run = [&] {
    return os::run({.argv = {path("there/saxpy")},
                    .environment = {"COTENANT_SOCKET=" + path("socket")}})
        ->text;
  };
  EXPECT_THAT(run(), HasSubstr("cotenant up"));
  start_daemon({"--cpu-slots", "1", "--no-gpu"});
  EXPECT_EQ(run(), "100 rounds on 4 slots: 0 wrong words\n");
}

TEST_F(Artico3Run, GivesTwoTenantsASlotZeroEachOnOneCore) {
  start_daemon({"--cpu-slots", "1", "--no-gpu"});
  put_adder();
  os::Fd inputs[2];
  Background first = start_waiting("11", inputs[0]);
  Background second = start_waiting("22", inputs[1]);
  for (os::Fd& input : inputs) input = {};
  const Ran ran = first.finish();
  EXPECT_EQ(ran.out, "111\n");
  EXPECT_THAT(ran.err, Not(HasSubstr("private")));
  EXPECT_EQ(second.finish().out, "122\n");
}

TEST_F(Artico3Run, TakesAProjectOfItsTimeAndLeavesItAlone) {
  put_adder();
  put("p/build.cfg",
      "\xef\xbb\xbf# Saved on Windows\r\n[General]\r\nName = Old one\r\n"
      "CFlags = -mcpu=cortex-a9 -mfpu=neon -Wall -Werror -DGREETING='\"a; $b\"'\r\n"
      "LdFlags = -static\r\nLdLibs = -lm\r\n[A3Kernel@Add]\r\nHwSource = hls\r\n");
  put("p/src/application/data/input.data", "40");
  put("p/src/application/tools/generate.c", "int main() { return 9; }");
  put("p/src/application/tools/broken.c", "#include <absent.h>");
  put("p/src/application/common/shared.c", "int tentative; set() { tentative = 2; }");
  put("p/src/application/main.c", R"(
    #include <stdio.h>
    #include "artico3.h"
    #include "artico3_dbg.h"
    #include "artico3_hw.h"
    int tentative;
    main(argc, argv) char** argv; {
      set();
      artico3_init();
      artico3_kernel_create("add", 16384, 2, 4);
      artico3_load("add", A3_MAXSLOTS - 1, 0, 0, 0);
      int* in = artico3_alloc(4, "add", "a", A3_P_I);
      int* out = artico3_alloc(4, "add", "b", A3_P_O);
      fscanf(fopen("data/input.data", "r"), "%d", in);
      artico3_kernel_execute("add", 1, 1);
      artico3_kernel_wait("add");
      artico3_exit();
      fprintf(fopen("output.data", "w"), "%d", *out + tentative);
      printf("%s %s %s %c", GREETING, argv[1], argv[2], getchar());
      return 7;
    })");
  put("p/src/a3_add/hls/add_tb.cpp", "void add(); int main() { add(); }");
  put("p/src/a3_add/hls/twice.c", "int twice(int x) { return 2 * x; }");
  put("p/src/a3_add/hls/support.h",
      "#define PORTS a3in_t in, /* a comment */ a3out_t out\nint twice(int);\nint index, y1;\n"
      "int store(a3data_t* to, register int x) { unused: *to = x; }");
  put("p/src/a3_add/hls/add.cpp",
      "#include \"artico3.h\"\n#include \"support.h\"\nA3_KERNEL(PORTS);\n"
      "A3_KERNEL(PORTS) { const char narrow[] = {200}; store(out, twice(in[0]) + narrow[0]); }");
  const auto before = project_files();
  const os::Fd input(::open(write("input", "x").c_str(), O_RDONLY | O_CLOEXEC));
  const Ran ran =
      start(run_with({"--help", "[a, b]"}), {}, {.folder = path(""), .input = input.get()})
          .finish();
  EXPECT_EQ(ran.exit_code, 7) << ran.err;
  EXPECT_EQ(ran.out, "a; $b --help [a, b] x");
  EXPECT_EQ(read("output.data"), "26");
  EXPECT_EQ(project_files(), before);
}

TEST_F(Artico3Run, WritesHereWhatItWouldWriteAmongItsData) {
  put_adder("\n#include <assert.h>\nassert(values == 1); out[0] = in[0] + 1;");
  put("p/data/add/input", "40");
  put("p/data/add/count", "7");
  put("p/data/results/.keep", "");
  put("p/src/application/main.c", R"(
    #include <stdio.h>
    #include "artico3.h"
    int connect, socket, shutdown;
    int main() {
      artico3_init();
      artico3_kernel_create("add", 16384, 2, 4);
      artico3_load("add", 0, 0, 0, 0);
      int* in = artico3_alloc(4, "add", "a", A3_P_I);
      int* out = artico3_alloc(4, "add", "b", A3_P_O);
      freopen("data/add/input", "r", stdin);
      scanf("%d", in);
      artico3_kernel_execute("add", 1, 1);
      artico3_kernel_wait("add");
      artico3_exit();
      fprintf(fopen("data/results/sum", "w"), "%d", *out);
      FILE* count = fopen("data/add/count", "r+");
      fscanf(count, "%d", &connect);
      rewind(count);
      fprintf(count, "%d", connect + 1);
      return fopen("nowhere/sum", "w") != NULL;
    })");
  const auto before = project_files();
  const Ran ran = start(run_with({}), {}, {.folder = path("")}).finish();
  EXPECT_EQ(ran.exit_code, 0) << ran.err;
  EXPECT_EQ(read("data/results/sum"), "41");
  EXPECT_EQ(read("data/add/count"), "8");
  EXPECT_EQ(project_files(), before);
}

TEST_F(Artico3Run, AVoidMainEndsWell) {
  put_adder();
  put("p/src/application/main.c", "void main(int argc, char** argv) { printf(\"%s\", argv[1]); }");
  EXPECT_EQ(succeed(run_with({"done"})), "done");
}

TEST_F(Artico3Run, BuildsAgainWhenAHeaderOutsideTheProjectChanges) {
  put_adder("\n#include \"../../../../body.h\"\n");
  for (const char* number : {"5", "6"}) {
    put("body.h", fmt::format("out[0] = {};", number));
    EXPECT_EQ(succeed(run_with({})), fmt::format("{}\n", number));
  }
}

TEST_F(Artico3Run, StandsInForTheHlsLibraries) {
  EXPECT_EQ(succeed({"artico3", "run", project("numbers")}),
            "198 -4 -2 96 39204 3270 9 245 -21 -8 136 22 ");
}

TEST_F(Artico3Run, PacksAProjectsBitstreamsForABoard) {
  const auto bitstream = [](std::uint32_t idcode) {
    std::vector<std::uint32_t> words{0xFFFFFFFF, 0xAA995566, 0x30018001, idcode, 0x30004065};
    words.resize(words.size() + 0x65, 0x01020304);  // one frame
    words.insert(words.end(), {0x30008001, 0x0000000D, 0x20000000, 0x20000000});
    return std::string(reinterpret_cast<const char*>(words.data()), 4 * words.size());
  };
  const Arguments build{"artico3", "build", path("p"), "--board", "-o", path("built")};
  put_adder();
  EXPECT_THAT(refusal(build), HasSubstr("has no pbs/"));
  put("p/build.cfg", "[General]\nTargetPart = xc7z020clg400-1\n[A3Kernel@Add]\nHwSource = vhdl");
  put("p/pbs/a3_add_a3_slot_0_partial.bin", bitstream(0x03727093));
  put("p/pbs/a3_add_a3_slot_11_partial.bin", bitstream(0x03727093));
  succeed(build);
  const fpga::Design design = fpga::parse_image(read("built/kernels.d/add")).value();
  EXPECT_EQ(design.bitstreams.size(), 2U);
  EXPECT_THAT(design.bitstreams.at(11), testing::EndsWith(bitstream(0x03727093)));
  EXPECT_EQ(design.bank_words, 2048U);
  EXPECT_FALSE(design.has_hold);

  put("p/pbs/a3_add_a3_slot_1_partial.bin", bitstream(0x03722093));
  EXPECT_THAT(refusal(build), AllOf(HasSubstr("slot_1_partial.bin"), HasSubstr("xc7z010")));
}

TEST_F(Artico3Run, EndsWhenAKernelCrashes) {
  put_adder("*(volatile int*)0 = 1;");
  EXPECT_THAT(refusal(run_with({})), AllOf(HasSubstr("kernel 'add'"), HasSubstr("SIGSEGV")));
}

TEST_F(Artico3Run, PassesSignalsOn) {
  put_adder();
  os::Fd input;
  Background run = start_waiting("1", input);
  ::kill(run.pid(), SIGUSR1);
  const Ran ran = run.finish();
  EXPECT_EQ(ran.exit_code, 128 + SIGUSR1);
  EXPECT_THAT(ran.err, HasSubstr("the application was killed by SIGUSR1"));
}

TEST_F(Artico3Run, SaysWhatIsWrongWithAProject) {
  EXPECT_THAT(refusal(run_with({})), HasSubstr("name the folder that has build.cfg"));
  put_adder("out[0] = undeclared;");
  EXPECT_THAT(refusal({"artico3", "run", path("")}), HasSubstr("such as its p"));
  EXPECT_THAT(refusal(run_with({})), AllOf(HasSubstr("add.cpp:2"), HasSubstr("undeclared")));
  put("p/src/a3_add/hls/add.cpp", "A3_KERNEL(a3data_t* untagged) {}");
  EXPECT_THAT(refusal(run_with({})), HasSubstr("'a3data_t* untagged'; each must be"));
  put("p/src/application/main.c", "int main() { return absent(); }");
  EXPECT_THAT(refusal(run_with({})), AllOf(HasSubstr("the application"), HasSubstr("absent")));
}

}  // namespace
}  // namespace ct::test
