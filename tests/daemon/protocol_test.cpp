// Peers that do not follow the protocol harm only themselves.
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>

#include <thread>

#include "client/control.hpp"
#include "core/rng.hpp"
#include "tests/daemon/fixture.hpp"
#include "wire/endpoint.hpp"

namespace ct::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Protocol : public DaemonTest {
 protected:
  wire::Channel raw_socket() const { return {wire::connect_to(path("socket")).value(), 1U << 20U}; }
  std::unique_ptr<client::Control> raw_client() const {
    auto control = client::Control::connect(path("socket"), "raw").value();
    EXPECT_TRUE(control->attach());
    return control;
  }
};

TEST_F(Protocol, AnotherVersionIsToldWhatToDo) {
  wire::Channel channel = raw_socket();
  channel.send(wire::Hello{.version = 99});
  const Error error = channel.receive().value().failure().value();
  EXPECT_EQ(error.status, COTENANT_VERSION);
  EXPECT_THAT(error.message, AllOf(HasSubstr("version 99"),
                                   HasSubstr(fmt::format("version {};", wire::kProtocolVersion)),
                                   HasSubstr("cotenant down")));
  EXPECT_FALSE(channel.receive());
}

TEST_F(Protocol, AClientPassesOnWhatAnotherReleaseOrProgramSays) {
  const os::Fd listener = wire::listen_at(path("other")).value();
  const auto reaction_to = [&](const std::function<void(wire::Channel&)>& reply) {
    std::thread server([&] {
      pollfd waiting{listener.get(), POLLIN, 0};
      ::poll(&waiting, 1, -1);
      wire::Channel channel(os::Fd(::accept(listener.get(), nullptr, nullptr)), 4096);
      EXPECT_TRUE(channel.receive());
      reply(channel);
    });
    Failure failure = failure_of([&] { Client({.socket = path("other")}); });
    server.join();
    return failure;
  };
  EXPECT_THAT(reaction_to([](wire::Channel& channel) {
                channel.send(Error{COTENANT_VERSION, "restart me"});
              }),
              fails_with(COTENANT_VERSION, "restart me"));
  EXPECT_THAT(reaction_to([](wire::Channel& channel) {
                EXPECT_TRUE(os::write_all(channel.fd(), "HTTP/1.1 400 Bad Request\r\n"));
              }),
              fails_with(COTENANT_VERSION, "check COTENANT_SOCKET"));
}

TEST_F(Protocol, SilentHalfSpokenAndDeafPeersHoldNobodyUp) {
  const Footprint before = footprint_of(daemon_pid());
  {
    const wire::Channel silent = raw_socket();
    const wire::Channel halfway = raw_socket();
    ASSERT_TRUE(os::write_all(halfway.fd(), "\1\0\0"));
    wire::Channel stranger = raw_socket();
    ASSERT_TRUE(os::write_all(stranger.fd(), "GET / HTTP/1.1\r\n\r\n"));
    EXPECT_TRUE(stranger.receive().value().failure());
    wire::Channel deaf = raw_socket();
    deaf.send(wire::Hello{});
    for (int i = 0; i < 2000; ++i) deaf.send(wire::Query{}, "kernels");
    EXPECT_EQ(ask("devices").size(), 1U);
  }
  EXPECT_TRUE(shrinks_to(daemon_pid(), before));
  expect_healthy();
}

TEST_F(Protocol, ArenasMustBeSealedAndWithinTheLimit) {
  const auto control = raw_client();
  const auto refusal_of = [&](const os::Fd& fd) {
    return control->ask<wire::ArenaAdded>(wire::AddArena{}, {}, {fd.get()}).error().message;
  };
  EXPECT_THAT(refusal_of(os::Fd(::memfd_create("plain", MFD_CLOEXEC))), HasSubstr("sealed"));
  EXPECT_THAT(refusal_of(os::create_shared_memory("odd", 100).value()), HasSubstr("whole pages"));
  EXPECT_THAT(refusal_of(os::create_shared_memory("sparse", 1ULL << 50U).value()),
              HasSubstr("may take"));
}

TEST_F(Protocol, AnotherClientsArenaCannotBeNamed) {
  const auto owner = raw_client();
  const os::Fd memory = os::create_shared_memory("theirs", 1U << 16U).value();
  const ArenaId theirs =
      owner->ask<wire::ArenaAdded>(wire::AddArena{}, {}, {memory.get()}).value().first.arena;

  const auto control = raw_client();
  const KernelId kernel =
      control->ask<wire::KernelFound>(wire::FindKernel{}, "whereabouts").value().first.kernel;
  wire::ClientArea::Requests::Writer requests(control->area().requests);
  wire::ClientArea::Outcomes::Reader outcomes(control->area().outcomes);
  ASSERT_TRUE(requests.push({.devices = 1, .invocation = {kernel, 1, 1, {}, {{{theirs, 0, 16}}}}}));
  control->ring_daemon();
  wire::Outcome outcome{};
  ASSERT_TRUE(eventually([&] { return outcomes.pop(outcome); }));
  EXPECT_THAT(outcome.message.get(), HasSubstr("not this client's"));
  EXPECT_FALSE(control->tell(wire::Transfer{.arena = theirs}));
}

TEST_F(Protocol, AClientThatWipesItsSharedMemoryIsToldAndAloneIsHarmed) {
  const Gated neighbour(client());
  const Client careless = connect();
  const Gated doomed(careless);
  // Its area is the later of the two, and new mappings go below old ones.
  const std::string maps = os::read_file("/proc/self/maps", 1U << 24U).value();
  const std::size_t line = maps.rfind('\n', maps.find("memfd:cotenant-client")) + 1;
  auto* area = reinterpret_cast<void*>(std::stoull(maps.substr(line, 16), nullptr, 16));
  ASSERT_EQ(::madvise(area, sizeof(wire::ClientArea), MADV_REMOVE), 0);
  EXPECT_THAT(failure_of(doomed.job), fails_with(COTENANT_INVALID, "wiped"));
  neighbour.open();
  neighbour.job.get();
  expect_healthy();
}

TEST_F(Protocol, UnfinishedMessagesTakeBoundedMemory) {
  const std::string megabyte(1U << 20U, 'x');
  std::vector<wire::Channel> senders;
  for (int sender = 0; sender < 4; ++sender) {
    wire::Channel& channel = senders.emplace_back(raw_socket());
    channel.send(wire::Hello{});
    ASSERT_TRUE(channel.receive());
    const std::array<std::uint32_t, 2> header{wire::AddKernels::kType, 60U << 20U};
    ::fcntl(channel.fd(), F_SETFL, 0);
    ::send(channel.fd(), header.data(), sizeof header, MSG_NOSIGNAL);
    for (int i = 0; i < 50; ++i)
      ::send(channel.fd(), megabyte.data(), megabyte.size(), MSG_NOSIGNAL);
  }
  EXPECT_THAT(senders.back().receive().value().failure().value().message,
              HasSubstr("128 MiB of messages"));
  expect_healthy();
}

TEST_F(Protocol, NonsenseInTheRingsIsSurvived) {
  Rng rng(17);
  const auto small_or_wild = [&] { return rng.below(4) == 0 ? rng.next() : rng.below(4); };
  for (int round = 0; round < 20; ++round) {
    const auto control = raw_client();
    const os::Fd memory = os::create_shared_memory("arena", 1U << 16U).value();
    const ArenaId arena =
        control->ask<wire::ArenaAdded>(wire::AddArena{}, {}, {memory.get()}).value().first.arena;
    const KernelId kernel =
        control->ask<wire::KernelFound>(wire::FindKernel{}, "add").value().first.kernel;
    wire::ClientArea::Requests::Writer requests(control->area().requests);
    for (std::uint32_t token = 0; token < 100; ++token) {
      wire::Invocation call{kernel, small_or_wild() / 2, rng.below(2) == 0 ? 2 : small_or_wild()};
      if (rng.below(4) == 0) call.around = {small_or_wild(), small_or_wild()};
      for (wire::ArgRef& arg : call.arg_storage)
        arg = {arena, 4 * small_or_wild(), rng.below(2) == 0 ? 4 : small_or_wild()};
      control->area().lane.at(token).invocation.copy_from(call);
      control->area().lane.at(token).state = static_cast<wire::CallState>(1 + rng.below(5));
      const auto kind =
          static_cast<wire::RequestKind>(rng.below(2) == 0 ? 0 : rng.below(token < 99 ? 4 : 6));
      ASSERT_TRUE(requests.push(
          {kind, static_cast<std::uint16_t>(rng.below(2) == 0 ? 0 : small_or_wild()), token,
           static_cast<std::uint32_t>(small_or_wild()), static_cast<std::int32_t>(small_or_wild()),
           small_or_wild(), Nanos(rng.next()), Nanos(small_or_wild()), call}));
    }
    control->ring_daemon();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  expect_healthy();
}

}  // namespace
}  // namespace ct::test
