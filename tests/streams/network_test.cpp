// Frames from a veth pair, through the daemon's simulated FPGA, and back.
#include <csignal>
#include <cstring>
#include <set>

#include "formats/npy.hpp"
#include "formats/pgm.hpp"
#include "tests/streams/fixture.hpp"

namespace ct::test {
namespace {

constexpr std::size_t kImageBytes = std::size_t{128} * 128;

// What follows the addresses: the EtherType, 18 bytes of padding, and the payload.
std::string packet(std::string_view payload, char index = 0, char image = 0) {
  std::string rest{'\x88', '\xB5', 0, index, 0, 0, 0, image};
  rest.resize(20);
  return rest.append(payload);
}

std::string rows_of(std::string_view image, char index, char number) {
  return packet(image.substr(std::size_t{1024} * index, 1024), index, number);
}

std::string processed(std::string words) {
  for (std::size_t at = 0; at < words.size(); at += 4) {
    std::uint32_t word = 0;
    std::memcpy(&word, &words[at], 4);
    word = 4 * word + 5;
    std::memcpy(&words[at], &word, 4);
  }
  return words;
}

TEST_F(StreamTest, ImagesThroughGaussianThenSobelEqualTheCpus) {
  std::string gentle = random_bytes(rng_, kImageBytes);
  for (char& pixel : gentle) pixel &= 0x3F;
  std::string sent;
  std::string expected;
  for (const std::string& image : {random_bytes(rng_, kImageBytes), gentle}) {
    sent += formats::to_pgm({128, 128, image});
    expected += formats::to_pgm({128, 128, on_cpu({"gaussian", "sobel"}, image)});
  }
  write("in.pgm", sent);
  const Ran ran = call(sending({"gaussian", "sobel", "--json"}, "in.pgm", "out.pgm"));
  ASSERT_EQ(ran.exit_code, 0) << ran.err;
  EXPECT_TRUE(read("out.pgm") == expected);
  const Json report = Json::parse(ran.out);
  EXPECT_EQ(report["kernels"], Json({"gaussian_stream", "sobel_stream"}));
  EXPECT_EQ(report["slots"].size(), 2);
  EXPECT_EQ(report["simulated"], true);
  EXPECT_TRUE(reaches(report["job"].dump(), "done"));

  // The slots serve jobs again.
  succeed({"call", "sobel", "--on", "fpga", "--in", "image=" + write("a.bin", gentle), "--out",
           "result=" + path("b.bin")});
  EXPECT_TRUE(read("b.bin") == on_cpu({"sobel"}, gentle));
}

TEST_F(StreamTest, ALostOrFaultyPacketSpoilsNoOtherImage) {
  const Stream stream = hold({"gaussian", "sobel"});
  std::vector<std::string> images;
  std::vector<std::string> results;
  for (int i = 0; i < 5; ++i) {
    images.push_back(random_bytes(rng_, kImageBytes));
    results.push_back(on_cpu({"gaussian", "sobel"}, images.back()));
  }
  const auto send_rows = [&](char number, char first, char end) {
    for (char i = first; i < end; ++i) send(stream.address(), rows_of(images[number], i, number));
  };
  send_rows(0, 0, 5);
  send_rows(0, 6, 16);  // one is lost
  send_rows(1, 0, 9);   // it is abandoned,
  send_rows(2, 9, 16);  // just where the next one's first packets are lost
  send_rows(3, 0, 4);
  send_rows(3, 3, 4);  // twice
  send(stream.address(), rows_of(images[0], 4, 3).substr(0, 500));
  send(stream.address(), rows_of(images[0], 4, 3) + "more");
  send(stream.address(), packet(""));
  send_rows(3, 4, 16);
  send_rows(4, 0, 16);

  std::array<int, 5> replies{};
  while (replies[4] < 16) {
    const std::string frame = next_frame();
    const char number = frame.at(19);
    const auto index = static_cast<char>(replies.at(number)++);
    ASSERT_TRUE(frame == reply_of(stream, rows_of(results[number], index, number)));
  }
  EXPECT_LT(replies[0], 5);
  EXPECT_LT(replies[1], 9);
  EXPECT_EQ(replies[2], 0);
  EXPECT_EQ(replies[3], 16);
}

TEST_F(StreamTest, ThePacketProcessorServesACommandAndSurvivesANewLink) {
  const std::string words = random_bytes(rng_, 20 * 1024 + 8);
  const std::string header =
      formats::npy_header(ElementType::u32, formats::Shape{words.size() / 4});
  write("in.npy", header + words);
  Arguments arguments{"stream", "packet", "packet", "--", beside_tests("cotenant")};
  for (const std::string& word : sending({}, "in.npy", "out.npy")) arguments.push_back(word);
  const Ran ran = call(arguments);
  ASSERT_EQ(ran.exit_code, 0) << ran.err;
  EXPECT_TRUE(read("out.npy") == header + processed(processed(words)));

  ip({"link", "delete", "dev", kNearEnd});
  EXPECT_THAT(refusal({"stream", "packet"}), HasSubstr("no interface 'far'"));
  add_link();
  write("in.bin", words);
  EXPECT_EQ(call(sending({"packet"}, "in.bin", "out.bin")).exit_code, 0);
  EXPECT_TRUE(read("out.bin") == processed(words));
}

TEST_F(StreamTest, ATenantsFramesNeverReachAnothersSlot) {
  ASSERT_EQ(call({"kernel", "add", FORGER_IMAGE}, "alice").exit_code, 0);
  const std::string denial = call({"stream", "forger"}, "alice").err;
  ASSERT_THAT(denial, HasSubstr("kernel approve"));
  succeed({"kernel", "approve", denial.substr(denial.rfind(' ') + 1, 64)});
  EXPECT_THAT(call({"stream", "forger"}, "bob").err, HasSubstr("no stream kernel 'forger'"));
  const Stream bobs = hold({"packet"}, "bob");
  const Stream alices = hold({"forger", "forger", "forger"}, "alice");
  const MacAddress victim = bobs.address();

  for (const std::size_t byte : {0, 1, 2, 4, 5}) {
    MacAddress guess = victim;
    guess[byte] ^= 0x10U;
    send(guess, packet("word"));
  }
  MacAddress own_key = alices.address();
  own_key[3] = victim[3];
  send(own_key, packet("word"));
  const std::string forged = std::string(victim.begin(), victim.end()) + "..";
  send(alices.address(), packet(forged + "\x01\x02\x03\x04"));
  EXPECT_EQ(next_frame(), reply_of(alices, packet(forged + "\xFE\xFD\xFC\xFB")));
  const Json seen = counters(bobs, "bob");
  EXPECT_EQ(seen["traffic"][0]["entered"], 0);
  EXPECT_EQ(seen["switch"]["wrong_key"], 6);

  // Both at once.
  const std::string words = random_bytes(rng_, 1400);
  std::multiset<std::string> due;
  for (char i = 0; i < 20; ++i) {
    send(victim, packet(words, i));
    send(alices.address(), packet(forged, i));
    due.insert({reply_of(bobs, packet(processed(words), i)), reply_of(alices, packet(forged, i))});
  }
  while (!due.empty()) ASSERT_EQ(due.erase(next_frame()), 1);
  EXPECT_EQ(counters(bobs, "bob")["traffic"][0]["entered"], 20);

  // Nor can anyone else learn the address, or put a kernel into the slot.
  for (const std::string tenant : {"alice", ""}) {
    EXPECT_THAT(call({"stream", "--show", bobs.job()}, tenant).err,
                HasSubstr("no running command of yours"));
  }
  const Ran intruder = start({"stream", "--here", "forger"},
                             {"COTENANT_SOCKET=" + path("alice"), "COTENANT_JOB=" + bobs.job()})
                           .finish();
  EXPECT_THAT(intruder.err, HasSubstr("no running command of yours"));
}

TEST_F(StreamTest, AnAddressDiesWithItsJobHoweverThatEnds) {
  const Stream witness = hold({"packet", "packet", "packet"}, "bob");
  const std::vector<std::function<void(const Stream&)>> endings{
      [](const Stream& stream) { ::kill(stream.process.pid(), SIGINT); },
      [](const Stream& stream) { ::kill(stream.process.pid(), SIGKILL); },
      [&](const Stream& stream) {
        succeed({"cancel", stream.job()});
      }};
  std::vector<MacAddress> stale;
  for (const auto& end : endings) {
    const Stream stream = hold({"packet"}, stale.size() % 2 == 0 ? "alice" : "bob");
    for (const MacAddress& address : stale) send(address, packet("late"));
    send(stream.address(), packet("live"));
    EXPECT_EQ(next_frame(), reply_of(stream, packet(processed("live"))));

    end(stream);
    ASSERT_TRUE(reaches(stream.job(), "cancelled"));
    stale.push_back(stream.address());
    send(stream.address(), packet("late"));
    send(witness.address(), packet("mark"));
    EXPECT_EQ(next_frame(), reply_of(witness, packet(processed(processed(processed("mark"))))));
  }
  const Json fates = counters(witness, "bob")["switch"];
  EXPECT_EQ(fates["not_connected"], 3);
  EXPECT_EQ(fates["wrong_key"], 3);

  write("in.bin", "word");
  const Ran late = call(
      sending({"--to", fpga::format_address(stale[0]), "--timeout", "50ms"}, "in.bin", "out.bin"));
  EXPECT_THAT(late.err, HasSubstr("0 of 1 packets came back"));
  EXPECT_EQ(read("out.bin"), "(missing)");
}

TEST_F(StreamTest, AStreamIsAJobLikeAnyOther) {
  const Ran limited = call({"stream", "packet", "--time", "1s"});
  EXPECT_EQ(limited.exit_code, 124) << limited.err;
  EXPECT_EQ(call({"stream", "packet", "--", "sh", "-c", "exit 3"}).exit_code, 3);
  EXPECT_THAT(call({"stream", "packet", "--json", "--", "true"}).out, HasSubstr("\"address\""));

  Stream first = hold({"packet", "packet", "packet"});
  Background second = begin({"stream", "gaussian", "sobel", "--", "true"});
  EXPECT_TRUE(eventually([&] { return json_of({"ps", "--json"}).size() == 2; }));
  EXPECT_TRUE(is_running(second.pid()));
  EXPECT_THAT(succeed({"stream", "--show", first.job()}),
              AllOf(HasSubstr("(simulated)"), HasSubstr("packet_stream"), HasSubstr("wrong_key")));
  succeed({"cancel", first.job()});
  EXPECT_EQ(second.finish().exit_code, 0);
}

TEST_F(StreamTest, AStreamFailsWithItsWorkerAndTheNextOneWorks) {
  Stream lost = hold({"packet"});
  const std::vector<pid_t> workers = descendants_of(daemon_pid(), "cotenant-worker");
  ASSERT_EQ(workers.size(), 1);
  ::kill(workers[0], SIGKILL);
  EXPECT_THAT(lost.process.finish().err, HasSubstr("its stream was lost"));
  const Stream next = hold({"packet"});
  send(next.address(), packet("word"));
  EXPECT_EQ(next_frame(), reply_of(next, packet(processed("word"))));
}

TEST_F(StreamTest, RefusalsNameTheCause) {
  write("small.pgm", formats::to_pgm({2, 2, "abcd"}));
  write("odd.bin", "12345");
  write("photo.png", "1234");
  write("word.bin", "1234");
  const std::string self = beside_tests("cotenant");
  const std::vector<std::pair<Arguments, std::string>> cases{
      {{"stream"}, "name the kernels"},
      {{"stream", "gausian"}, "name one of gaussian_stream, packet_stream, sobel_stream"},
      {{"stream", "vadd"}, "no stream kernel 'vadd'"},
      {{"stream", "sobel", "in.pgm"}, "a file follows --in"},
      {{"stream", "packet", "packet", "packet", "packet", "packet"}, "slots"},
      {{"stream", "packet", "--on", "cpu"}, "needs a slot of an FPGA"},
      {{"run", "--on", "fpga", "--", self, "stream", "--here", "gaussian", "sobel"}, "--slots 2"},
      {{"stream", "packet", "--", "./absent"}, "cannot run ./absent"},
      {{"stream", "packet", "--in", "word.bin"}, "--interface"},
      {{"stream", "packet", "--in", "word.bin", "--out", "o", "--interface", "none"}, "'none'"},
      {{"stream", "packet", "--in", "word.bin", "--out", "o", "--interface", "lo"}, "no Ethernet"},
      {sending({"sobel"}, "small.pgm", "o.pgm"), "it is 2×2"},
      {sending({"packet"}, "odd.bin", "o"), "5 bytes"},
      {sending({"sobel"}, "photo.png", "o"), "convert it"},
      {sending({"absent"}, "word.bin", "o"), "no stream kernel"},
      {sending({"packet"}, "word.bin", "no/folder"), "no/folder"},
      {sending({"--to", "02:03"}, "word.bin", "o"), "no Ethernet address"},
  };
  for (const auto& [arguments, cause] : cases) {
    const Ran ran = call(arguments);
    EXPECT_GT(ran.exit_code, 0) << cause;
    EXPECT_THAT(ran.err, HasSubstr(cause));
  }
  finish_daemon();
  start_daemon({"--config", path("config.yaml"), "--fpga", "sim"});
  EXPECT_THAT(refusal({"stream", "packet"}), HasSubstr("sim:net="));
}

}  // namespace
}  // namespace ct::test
