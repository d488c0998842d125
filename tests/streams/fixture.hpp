// A daemon with a simulated FPGA on one end of a veth pair, in a network namespace of the test's
// own.
#pragma once

#include "device/fpga/stream_socket.hpp"
#include "tests/streams/frames.hpp"
#include "tests/tenants/fixture.hpp"

namespace ct::test {

// A running `cotenant stream`.
struct Stream {
  Background process;
  Json description;

  std::string job() const { return description["job"].dump(); }
  MacAddress address() const {
    return fpga::parse_address(description["address"].get<std::string>()).value();
  }
};

class StreamTest : public TenantsTest {
 protected:
  static constexpr const char* kNearEnd = "near";

  // Serves the operator, `alice` and `bob`.
  void SetUp() override;
  static void add_link();
  static void ip(Arguments arguments);

  // Returns once it is connected.
  Stream hold(const Arguments& kernels, const std::string& tenant = {});
  Json counters(const Stream& stream, const std::string& tenant = {}) const;

  // With the options that send the file `in` and save `out`.
  static Arguments sending(Arguments arguments, const std::string& in, const std::string& out);

  // The built-in kernels in turn, as jobs on the CPU.
  std::string on_cpu(const Arguments& kernels, std::string image) const;

  // From and to the near end. `rest` follows the addresses.
  void send(const MacAddress& to, std::string_view rest) const;
  std::string next_frame() const;
  std::string reply_of(const Stream& stream, std::string_view rest) const;

  Rng rng_{7};

 private:
  std::optional<fpga::PacketSocket> socket_;
  int streams_ = 0;
};

}  // namespace ct::test
