#include <filesystem>

#include "formats/npy.hpp"
#include "tests/commands/fixture.hpp"

namespace ct::test {
namespace {

using formats::Shape;
using testing::AllOf;
using testing::HasSubstr;
using enum ElementType;

template <typename T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

template <typename T>
std::string npy(ElementType type, const Shape& shape, const std::vector<T>& values) {
  return formats::npy_header(type, shape) + bytes_of(values);
}

class Call : public CommandTestWithDaemon {
 protected:
  // NAME=PATH of a file in the test's folder.
  std::string as(const std::string& name, const std::string& file) const {
    return name + "=" + path(file);
  }
};

TEST_F(Call, SortsNumpysDefaultIntegersWithABuiltInKernel) {
  std::vector<std::int64_t> values;
  std::vector<std::int32_t> sorted;
  for (int i = 0; i < 3 * 2048; ++i) {
    values.push_back(i * 37 % 2048 + i / 2048);
    sorted.push_back(i % 2048 + i / 2048);
  }
  write("a.npy", npy(i64, {3, 2048}, values));
  const Json info =
      json_of({"call", "merge", "--in", as("values", "a.npy"), "--out", as("sorted", "b.npy"),
               "--replicas", "1", "--priority", "-2", "--on", "cpu", "--json"});
  EXPECT_EQ(read("b.npy"), npy(i32, {3, 2048}, sorted));
  EXPECT_EQ(info["groups"], 3);
  EXPECT_EQ(info["peak_replicas"], 1);
  EXPECT_TRUE(info["run_s"].is_number());
}

TEST_F(Call, TakesLiteralsAndBothFormsOfInout) {
  add_own_kernels();
  write("x.raw", bytes_of<float>({1, 2, 3, 4, 5, 6}));
  const std::string before = npy<double>(f64, {2, 3}, {1, 1, 1, 1, 1, 1});
  const std::string after = npy<float>(f32, {2, 3}, {3.5, 6, 8.5, 11, 13.5, 16});
  write("y.npy", before);
  succeed({"call", "axpy", "--in", "a=2.5", "--in", as("x", "x.raw"), "--in", as("y", "y.npy"),
           "--out", as("y", "z.npy")});
  EXPECT_EQ(read("z.npy"), after);
  EXPECT_EQ(read("y.npy"), before);
  succeed(
      {"call", "--const", "a=2.5", "axpy", "--in", "x=1,2,3,4,5,6", "--inout", as("y", "y.npy")});
  EXPECT_EQ(read("y.npy"), after);
}

TEST_F(Call, HandlesSizesAroundAGroupsCapacity) {
  add_own_kernels();
  for (const std::size_t size : {0, 1, 3, 4, 5, 13}) {
    write("x.npy", npy(i32, {size}, std::vector<std::int32_t>(size, 9)));
    succeed({"call", "negate", "--in", as("x", "x.npy"), "--out", as("y", "y.raw")});
    EXPECT_EQ(read("y.raw"), bytes_of(std::vector<std::int32_t>(size, -9))) << size;
  }
}

TEST_F(Call, ShapesOutputsThatAreLikeNoInput) {
  add_own_kernels();
  write("x.npy", npy<std::uint8_t>(u8, {2, 3}, {1, 2, 3, 4, 5, 6}));
  succeed({"call", "transpose", "--in", as("x", "x.npy"), "--out", as("y", "y.npy")});
  EXPECT_EQ(read("y.npy"), npy<std::uint8_t>(u8, {1, 3, 2}, {1, 4, 2, 5, 3, 6}));

  EXPECT_THAT(refusal({"call", "count", "--out", as("y", "y.npy")}), HasSubstr("--size"));
  succeed({"call", "count", "--out", as("y", "y.npy"), "--size", "y=6", "--groups", "2"});
  EXPECT_EQ(read("y.npy"), npy<std::uint8_t>(u8, {2, 3}, {0, 1, 2, 10, 11, 12}));
}

TEST_F(Call, NamesTheSignatureWhenArgumentsDoNotFitIt) {
  add_own_kernels();
  const std::string out = as("y", "y.npy");
  const auto says = [](const char* text) {
    return AllOf(HasSubstr(text), HasSubstr("negate(in i32 x[n<=4], out i32 y[n"));
  };
  EXPECT_THAT(refusal({"call", "negate", "--out", out}), says("--in x=FILE"));
  EXPECT_THAT(refusal({"call", "negate", "--in", "z=1", "--out", out}), says("no parameter 'z'"));
  EXPECT_THAT(refusal({"call", "negate", "--in", "x=1", "--in", "x=2"}), says("twice"));
  EXPECT_THAT(refusal({"call", "negate", "--in", "x=1", "--in", "y=1"}), says("--out y=FILE"));
  EXPECT_THAT(refusal({"call", "negate", "--in", "x.npy"}), says("NAME=VALUE"));
  write("odd", "12345");
  EXPECT_THAT(refusal({"call", "negate", "--in", as("x", "odd"), "--out", out}), says("5 bytes"));
  EXPECT_THAT(refusal({"call", "negat"}), HasSubstr("negate"));
  EXPECT_FALSE(std::filesystem::exists(path("y.npy")));
}

TEST_F(Call, RefusesInputsThatItWouldMisread) {
  add_own_kernels();
  const auto with_input = [&](const std::string& name) {
    return refusal({"call", "negate", "--in", as("x", name), "--out", as("y", "y.npy")});
  };
  write("real.npy", npy<double>(f64, {2}, {1, 2.5}));
  EXPECT_THAT(with_input("real.npy"),
              AllOf(HasSubstr("element 1 is 2.5"), HasSubstr("astype(np.int32)")));
  write("raw.npy", "1234");
  EXPECT_THAT(with_input("raw.npy"), HasSubstr("not in .npy form"));
  write("many.npz", "PK\3\4");
  EXPECT_THAT(with_input("many.npz"), HasSubstr("archive"));
  write("sheet.csv", "1,2\n");
  EXPECT_THAT(with_input("sheet.csv"), HasSubstr("np.loadtxt"));
  EXPECT_THAT(with_input("absent.npy"), HasSubstr("No such file"));
}

TEST_F(Call, RefusesAnUnwritableOutputBeforeTheJobRuns) {
  add_own_kernels();
  write("file", "");
  for (const char* target : {"absent/y.npy", "file/y.npy", "."}) {
    EXPECT_THAT(refusal({"call", "negate", "--in", "x=1", "--out", as("y", target)}),
                HasSubstr("cannot write"));
  }
  EXPECT_EQ(json_of({"ps", "--all", "--json"}), Json::array());
}

TEST_F(Call, AFailedJobLeavesTheOldOutput) {
  add_own_kernels();
  write("y.npy", "precious");
  EXPECT_THAT(refusal({"call", "refuse", "--out", as("y", "y.npy")}), HasSubstr("7"));
  EXPECT_EQ(read("y.npy"), "precious");
}

}  // namespace
}  // namespace ct::test
