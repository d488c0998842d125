#include <gmock/gmock.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

#include <filesystem>

#include "os/clock.hpp"
#include "os/file.hpp"
#include "os/memory.hpp"
#include "os/poller.hpp"
#include "os/process.hpp"

namespace ct::os {
namespace {

using testing::HasSubstr;

TEST(Files, AreReplacedThroughLinksAndReadUpToALimit) {
  const TempFolder folder = TempFolder::create().value();
  const std::string file = folder.path() + "/file";
  const std::string link = folder.path() + "/link";
  ASSERT_TRUE(write_file(file, {"old"}));
  std::filesystem::create_symlink(file, link);
  ASSERT_TRUE(write_file(link, {"ab", "cd"}));
  EXPECT_EQ(read_file(file, 4), "abcd");
  EXPECT_EQ(read_file(file, 3).error().status, COTENANT_LIMIT);
  EXPECT_EQ(read_file("/dev/zero", 100).error().status, COTENANT_LIMIT);
  EXPECT_THAT(write_file(folder.path() + "/no/file", {""}).error().message,
              HasSubstr("No such file"));
}

// With 32 bits, each of these numbers could be cut down to a small one.
TEST(Sizes, BeyondFourGibibytesAreKeptWhole) {
  constexpr std::uint64_t kLarge = (std::uint64_t{1} << 32U) + 4096;
  const Fd sparse = create_shared_memory("test", kLarge).value();
  EXPECT_EQ(sealed_size(sparse.get()), kLarge);
  const std::string path = fmt::format("/proc/self/fd/{}", sparse.get());
  EXPECT_EQ(read_file(path, 8192).error().status, COTENANT_LIMIT);
  EXPECT_TRUE(read_file("/proc/self/status", std::uint64_t{1} << 32U));

  if (const auto mapping = Mapping::shared(sparse.get(), kLarge); sizeof(void*) == 8) {
    EXPECT_EQ(mapping.value().bytes().size(), kLarge);
  } else {
    ASSERT_FALSE(mapping);
    EXPECT_THAT(mapping.error().message, HasSubstr("32-bit"));
  }
}

TEST(Times, BeyondTheYear2038AreKeptWhole) {
  const timespec parts = to_timespec(std::chrono::seconds(1LL << 32U) + Nanos(5));
  EXPECT_EQ(parts.tv_sec, 1LL << 32U);
  EXPECT_EQ(parts.tv_nsec, 5);
}

TEST(SharedMemory, CannotBeResizedAndUnsealedMemoryIsRefused) {
  const Fd sealed = create_shared_memory("test", 4096).value();
  EXPECT_EQ(sealed_size(sealed.get()), 4096U);
  EXPECT_NE(::ftruncate(sealed.get(), 0), 0);
  const Fd plain(::memfd_create("test", MFD_CLOEXEC));
  EXPECT_FALSE(sealed_size(plain.get()));
}

TEST(Processes, GetTheirArgumentsAsTextAndNoStrayDescriptors) {
  const Fd stray(::dup2(STDIN_FILENO, 40));
  const Output output =
      run({.argv = {"sh", "-c", "echo \"$1 $WORD\"; test -e /proc/self/fd/40 || exit 3", "sh",
                    "$(a) *"},
           .environment = {"WORD=b"}})
          .value();
  EXPECT_EQ(output.text, "$(a) * b\n");
  EXPECT_EQ(describe_exit(output.status), "exited with status 3");
  EXPECT_THAT(run({.argv = {"no-such-program"}}).error().message,
              HasSubstr("cannot run no-such-program"));
}

TEST(Poller, CallsForEachEdgeAndAgainWhenAsked) {
  const auto poller = Poller::create().value();
  const Fd event = make_eventfd().value();
  int calls = 0;
  Poller::Watch watch;
  watch = poller
              ->watch(event.get(), EPOLLIN,
                      [&] {
                        if (++calls == 3) watch = {};
                        return calls == 1 ? Poller::Turn::again : Poller::Turn::done;
                      })
              .value();
  const auto calls_after_turn = [&] {
    const int before = calls;
    const bool had_events = poller->turn(now());
    EXPECT_EQ(had_events, calls != before);
    return calls;
  };
  ::eventfd_write(event.get(), 1);
  EXPECT_EQ(calls_after_turn(), 1);
  EXPECT_EQ(calls_after_turn(), 2);
  EXPECT_EQ(calls_after_turn(), 2);
  ::eventfd_write(event.get(), 1);
  EXPECT_EQ(calls_after_turn(), 3);
  ::eventfd_write(event.get(), 1);
  EXPECT_EQ(calls_after_turn(), 3);
}

}  // namespace
}  // namespace ct::os
