#include "device/fpga/stream_socket.hpp"

#include <arpa/inet.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <cstring>

#include "core/text.hpp"

namespace ct::fpga {
namespace {

constexpr std::size_t kMostFrameBytes = 2048;

// A simulation is far slower than whoever sends to it.
constexpr int kSocketBufferBytes = 4 << 20;

// A name that was cut to fit could be another interface's.
Result<ifreq> ask_interface(const os::Fd& socket, const std::string& name, unsigned question) {
  ifreq request{};
  name.copy(request.ifr_name, IFNAMSIZ - 1);
  if (name.size() < IFNAMSIZ && ::ioctl(socket.get(), question, &request) == 0) return request;
  return fail(COTENANT_NOT_FOUND,
              "there is no interface '{}' in this network namespace; see `ip link`",
              printable(name, 40));
}

}  // namespace

Result<PacketSocket> PacketSocket::open(const std::string& interface, Hears hears) {
  // With no protocol, it hears nothing until it is bound, and so nothing of other interfaces.
  os::Fd fd(::socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!fd && errno == EPERM) {
    return fail(COTENANT_SYSTEM,
                "raw frames on '{}' need CAP_NET_RAW; run as root, or in a network namespace of "
                "your own, as `unshare -rn` makes",
                printable(interface, 40));
  }
  if (!fd) return os::system_error("open a packet socket");
  CT_ASSIGN(const ifreq index, ask_interface(fd, interface, SIOCGIFINDEX));
  CT_ASSIGN(const ifreq flags, ask_interface(fd, interface, SIOCGIFFLAGS));
  CT_ASSIGN(const ifreq hardware, ask_interface(fd, interface, SIOCGIFHWADDR));
  if (hardware.ifr_hwaddr.sa_family != ARPHRD_ETHER) {
    return fail(COTENANT_INVALID,
                "'{}' is no Ethernet interface; use one, such as an end of a veth", interface);
  }
  if ((flags.ifr_flags & IFF_UP) == 0)
    return fail(COTENANT_INVALID, "the interface '{0}' is down; try `ip link set {0} up`",
                interface);

  for (const int option : {SO_RCVBUF, SO_RCVBUFFORCE})
    ::setsockopt(fd.get(), SOL_SOCKET, option, &kSocketBufferBytes, sizeof kSocketBufferBytes);
  sockaddr_ll local{};
  local.sll_family = AF_PACKET;
  local.sll_protocol = htons(ETH_P_ALL);
  local.sll_ifindex = index.ifr_ifindex;
  if (::bind(fd.get(), reinterpret_cast<const sockaddr*>(&local), sizeof local) != 0)
    return os::system_error("listen on " + interface);
  packet_mreq everything{};
  everything.mr_ifindex = index.ifr_ifindex;
  everything.mr_type = PACKET_MR_PROMISC;
  if (hears == Hears::all_frames && ::setsockopt(fd.get(), SOL_PACKET, PACKET_ADD_MEMBERSHIP,
                                                 &everything, sizeof everything) != 0) {
    return os::system_error("hear all frames on " + interface);
  }
  MacAddress address{};
  std::memcpy(address.data(), hardware.ifr_hwaddr.sa_data, address.size());
  return PacketSocket(std::move(fd), address);
}

bool PacketSocket::is_bound() const {
  sockaddr_ll local{};
  socklen_t size = sizeof local;
  return ::getsockname(fd_.get(), reinterpret_cast<sockaddr*>(&local), &size) == 0 &&
         local.sll_ifindex > 0;
}

Result<void> PacketSocket::send(std::string_view frame) const {
  if (::send(fd_.get(), frame.data(), frame.size(), 0) < 0) return os::system_error("send a frame");
  return {};
}

std::optional<std::string> PacketSocket::receive() const {
  std::array<char, kMostFrameBytes> frame;
  for (;;) {
    sockaddr_ll from{};
    socklen_t size = sizeof from;
    const ssize_t bytes = ::recvfrom(fd_.get(), frame.data(), frame.size(), 0,
                                     reinterpret_cast<sockaddr*>(&from), &size);
    if (bytes <= 0) return std::nullopt;
    if (from.sll_pkttype != PACKET_OUTGOING)
      return std::string(frame.data(), static_cast<std::size_t>(bytes));
  }
}

}  // namespace ct::fpga
