#include "fpga/verilog/wrapper.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace ct::fpga {
namespace {

constexpr std::string_view kOpening = R"(
// verilator lint_off UNUSED
// verilator lint_off PINCONNECTEMPTY
module cotenant_slot (
    input  wire        aclk,
    input  wire        aresetn,
    input  wire        start,
    output wire        ready,
    input  wire        en,
    input  wire        we,
    input  wire        mode,
    input  wire [15:0] addr,
    input  wire [31:0] wdata,
    output wire [31:0] rdata,

    input  wire [31:0] s_tdata,
    input  wire [ 3:0] s_tkeep,
    input  wire        s_tlast,
    input  wire        s_tvalid,
    output wire        s_tready,

    output wire [31:0] m_tdata,
    output wire [ 3:0] m_tkeep,
    output wire        m_tlast,
    output wire        m_tvalid,
    input  wire        m_tready
);
  wire k_clk = aclk;
)";

constexpr std::string_view kControl = R"(
  wire k_start;
  wire [31:0] k_values, control_rdata;
  cotenant_control #(.REGISTERS({})) control (
      .clk(aclk), .resetn(aresetn), .start, .ready, .en, .we, .mode, .addr, .wdata,
      .rdata(control_rdata), .kernel_start(k_start), .kernel_ready({}), .values(k_values));
)";

constexpr std::string_view kRegister = R"(
  wire [31:0] k_reg_{0}_i, reg_{0}_rdata;
  cotenant_register #(.INDEX({0})) reg_{0} (
      .clk(aclk), .resetn(aresetn), .host_en(en && !mode), .host_we(we), .host_addr(addr),
      .host_wdata(wdata), .host_rdata(reg_{0}_rdata),
      .write({1}), .written({2}), .value(k_reg_{0}_i));
)";

constexpr std::string_view kBank = R"(
  wire [31:0] k_bram_{0}_dout, bank_{0}_rdata;
  cotenant_bank #(.FIRST({1}), .WORDS({2})) bank_{0} (
      .clk(aclk), .host_en(en && mode), .host_we(we), .host_addr(addr), .host_wdata(wdata),
      .host_rdata(bank_{0}_rdata),
      .en({3}), .we({4}), .addr({5}), .din({6}), .dout(k_bram_{0}_dout));
)";

constexpr std::string_view kStreams = R"(
  wire [31:0] k_s_tdata;
  wire [3:0] k_s_tkeep;
  wire k_s_tlast, k_s_tvalid, k_m_tready;
  cotenant_stream_stage stream_in (
      .clk(aclk), .resetn(aresetn),
      .s_beat({{s_tlast, s_tkeep, s_tdata}}), .s_valid(s_tvalid), .s_ready(s_tready),
      .m_beat({{k_s_tlast, k_s_tkeep, k_s_tdata}}), .m_valid(k_s_tvalid), .m_ready(k_s_tready));
  cotenant_stream_stage stream_out (
      .clk(aclk), .resetn(aresetn),
      .s_beat({{k_m_tlast, {}, k_m_tdata}}), .s_valid(k_m_tvalid), .s_ready(k_m_tready),
      .m_beat({{m_tlast, m_tkeep, m_tdata}}), .m_valid(m_tvalid), .m_ready(m_tready));
)";

constexpr std::string_view kNoStreams = R"(
  // Frames are dropped, so that they cannot block the switch.
  assign s_tready = 1'b1;
  assign {m_tvalid, m_tlast, m_tkeep, m_tdata} = 38'd0;
)";

// The wire of the kernel's signal X is k_X.
class TopWriter {
 public:
  TopWriter(const VerilogKernel& kernel, const Design& design, const std::vector<Port>& ports)
      : kernel_(kernel), design_(design), ports_(ports) {}

  std::string write() {
    text_ = fmt::format("// A slot's design around the kernel {}. Written by cotenant.{}",
                        design_.name, kOpening);
    text_ += fmt::format("  wire k_reset = {}aresetn;\n", kernel_.resets_high ? "!" : "");
    declare_outputs();
    text_ += fmt::format(kControl, design_.registers.size(), output("ready", 1, 1));
    for (std::size_t i = 0; i < design_.registers.size(); ++i) add_register(i);
    for (std::uint32_t bank = 0; bank < design_.banks; ++bank) add_bank(bank);
    text_ += fmt::format("\n  assign rdata = {};\n", join(answers_, " |\n      "));
    text_ += design_.convention == Convention::stream
                 ? fmt::format(kStreams, output("m_tkeep", 4, 15))
                 : std::string(kNoStreams);
    add_kernel();
    return text_ + "endmodule\n";
  }

 private:
  bool has(const std::string& signal) const {
    return std::ranges::count(ports_, signal, &Port::signal) > 0;
  }

  // What the kernel gives for a signal, or `otherwise` if it has no such port.
  std::string output(const std::string& signal, std::uint32_t bits, std::uint32_t otherwise) const {
    return has(signal) ? fmt::format("{}'(k_{})", bits, signal)
                       : fmt::format("{}'d{}", bits, otherwise);
  }

  void declare_outputs() {
    for (const Port& port : ports_) {
      if (port.direction != Port::Direction::output || port.signal.empty()) continue;
      text_ +=
          fmt::format("  wire [{}:0] k_{};\n", port.bits == 0 ? 31 : port.bits - 1, port.signal);
    }
  }

  void add_register(std::size_t index) {
    const std::string written = fmt::format("reg_{}_o", index);
    text_ += fmt::format(kRegister, index, output(written + "_vld", 1, has(written) ? 1 : 0),
                         output(written, 32, 0));
    answers_.push_back(fmt::format("reg_{}_rdata", index));
  }

  void add_bank(std::uint32_t bank) {
    const std::string stem = fmt::format("bram_{}_", bank);
    text_ += fmt::format(kBank, bank, bank * design_.bank_words, design_.bank_words,
                         output(stem + "en", 1, 1), output(stem + "we", 1, 0),
                         output(stem + "addr", 16, 0), output(stem + "din", 32, 0));
    answers_.push_back(fmt::format("bank_{}_rdata", bank));
  }

  static std::string connection(const Port& port) {
    if (port.signal.empty()) return {};
    const bool any_width = port.signal == "values" || port.signal.ends_with("_i");
    if (any_width && port.bits != 0) return fmt::format("{}'(k_{})", port.bits, port.signal);
    return "k_" + port.signal;
  }

  void add_kernel() {
    std::vector<std::string> connections;
    connections.reserve(ports_.size());
    // Names are escaped, as Verilog-2005 allows some that SystemVerilog reserves.
    for (const Port& port : ports_)
      connections.push_back(fmt::format("      .\\{} ({})", port.name, connection(port)));
    text_ += fmt::format("\n  \\{} kernel (\n{});\n", kernel_.top, join(connections, ",\n"));
  }

  const VerilogKernel& kernel_;
  const Design& design_;
  const std::vector<Port>& ports_;
  std::string text_;
  std::vector<std::string> answers_{"control_rdata"};  // each is 0 unless it was addressed
};

}  // namespace

std::string wrapper_top(const VerilogKernel& kernel, const Design& design,
                        const std::vector<Port>& ports) {
  return TopWriter(kernel, design, ports).write();
}

}  // namespace ct::fpga
