// The static part of the FPGA: the shuffler, the monitor and the stream switch, on one clock.
// docs/shell.md describes its windows. No output depends on an input within a cycle.
module shell #(
    parameter int SLOTS = 4,  // 4 to 16
    parameter int POWER_SAMPLES = 65536,  // the monitor's memories, powers of two up to these
    parameter int EVENTS = 16384
) (
    input  logic             clk,
    input  logic             resetn,       // low for eight cycles or more
    input  logic [      4:0] slot_count,   // tie it to SLOTS, or to fewer if the rest are left out
    input  logic [SLOTS-1:0] decouple,     // high from a cycle before a slot's load until after it
    output logic             irq,
    output logic             monitor_irq,

    // AXI4-Lite: the control window.
    input  logic [19:0] control_awaddr,
    input  logic        control_awvalid,
    output logic        control_awready,
    input  logic [31:0] control_wdata,
    input  logic        control_wvalid,
    output logic        control_wready,
    output logic [ 1:0] control_bresp,
    output logic        control_bvalid,
    input  logic        control_bready,
    input  logic [19:0] control_araddr,
    input  logic        control_arvalid,
    output logic        control_arready,
    output logic [31:0] control_rdata,
    output logic [ 1:0] control_rresp,
    output logic        control_rvalid,
    input  logic        control_rready,

    // AXI4: the data window.
    input  logic [19:0] data_awaddr,
    input  logic [ 7:0] data_awlen,
    input  logic        data_awvalid,
    output logic        data_awready,
    input  logic [31:0] data_wdata,
    input  logic        data_wlast,
    input  logic        data_wvalid,
    output logic        data_wready,
    output logic [ 1:0] data_bresp,
    output logic        data_bvalid,
    input  logic        data_bready,
    input  logic [19:0] data_araddr,
    input  logic [ 7:0] data_arlen,
    input  logic        data_arvalid,
    output logic        data_arready,
    output logic [31:0] data_rdata,
    output logic [ 1:0] data_rresp,
    output logic        data_rlast,
    output logic        data_rvalid,
    input  logic        data_rready,

    // AXI4-Lite: the windows of the monitor and the switch.
    input  logic [19:0] service_awaddr,
    input  logic        service_awvalid,
    output logic        service_awready,
    input  logic [31:0] service_wdata,
    input  logic        service_wvalid,
    output logic        service_wready,
    output logic [ 1:0] service_bresp,
    output logic        service_bvalid,
    input  logic        service_bready,
    input  logic [19:0] service_araddr,
    input  logic        service_arvalid,
    output logic        service_arready,
    output logic [31:0] service_rdata,
    output logic [ 1:0] service_rresp,
    output logic        service_rvalid,
    input  logic        service_rready,

    // Slot s has bit s, or the word at [32*s +: 32]. Its clock is `clk`, gated by the enable.
    output logic [   SLOTS-1:0] slot_clock_enable,
    output logic [   SLOTS-1:0] slot_aresetn,
    output logic [   SLOTS-1:0] slot_start,
    input  logic [   SLOTS-1:0] slot_ready,
    output logic [   SLOTS-1:0] slot_en,
    output logic                slot_we,
    output logic                slot_mode,
    output logic [        15:0] slot_addr,
    output logic [32*SLOTS-1:0] slot_wdata,
    input  logic [32*SLOTS-1:0] slot_rdata,

    // AXI-Streams into the switch and out of it: the slots', and then the network's.
    input  logic [32*SLOTS+31:0] s_tdata,
    input  logic [  4*SLOTS+3:0] s_tkeep,
    input  logic [      SLOTS:0] s_tlast,
    input  logic [      SLOTS:0] s_tvalid,
    output logic [      SLOTS:0] s_tready,
    output logic [32*SLOTS+31:0] m_tdata,
    output logic [  4*SLOTS+3:0] m_tkeep,
    output logic [      SLOTS:0] m_tlast,
    output logic [      SLOTS:0] m_tvalid,
    input  logic [      SLOTS:0] m_tready,

    // From a power sensor's converter.
    input  logic        power_valid,
    input  logic        power_rejected,
    input  logic [11:0] power_sample,
    output logic        power_vref_5v
);
  logic [SLOTS-1:0] ready;
  logic [7:0] axi_events;
  logic [31:0] probes;

  shuffler #(.SLOTS(SLOTS)) shuffle (.*);

  slot_probes #(.SLOTS(SLOTS)) probe (.*);

  logic request, write, done;
  logic [17:0] address;
  logic [31:0] write_data, monitor_data, switch_data;

  wire is_for_switch = address[17:10] == 8'h10;  // at byte 0x10000

  always_ff @(posedge clk) done <= request;

  axi_lite_port service (
      .clk, .resetn,
      .awaddr(service_awaddr), .awvalid(service_awvalid), .awready(service_awready),
      .wdata(service_wdata), .wvalid(service_wvalid), .wready(service_wready),
      .bresp(service_bresp), .bvalid(service_bvalid), .bready(service_bready),
      .araddr(service_araddr), .arvalid(service_arvalid), .arready(service_arready),
      .rdata(service_rdata), .rresp(service_rresp), .rvalid(service_rvalid),
      .rready(service_rready),
      .request, .write, .address, .write_data,
      .done, .read_data(is_for_switch ? switch_data : monitor_data)
  );

  monitor #(.POWER_SAMPLES(POWER_SAMPLES), .EVENTS(EVENTS)) watch (
      .clk, .resetn, .irq(monitor_irq),
      .request, .write, .address, .write_data, .read_data(monitor_data),
      .probes, .axi_bits({24'd0, axi_events}),
      .power_valid, .power_rejected, .power_sample, .power_vref_5v
  );

  logic [SLOTS-1:0] loading;

  always_ff @(posedge clk) loading <= decouple;

  // A slot that is in reset, or whose clock stands, neither gives nor takes a beat.
  wire [SLOTS:0] is_live = {1'b1, slot_aresetn & slot_clock_enable};

  stream_switch #(.SLOTS(SLOTS)) streams (
      .clk, .resetn,
      .reg_en(request && is_for_switch), .reg_we(write), .reg_addr(address[9:0]),
      .reg_wdata(write_data), .reg_rdata(switch_data),
      .isolate(loading),
      .s_tdata, .s_tkeep, .s_tlast, .s_tvalid(s_tvalid & is_live), .s_tready,
      .m_tdata, .m_tkeep, .m_tlast, .m_tvalid, .m_tready(m_tready & is_live)
  );
endmodule
