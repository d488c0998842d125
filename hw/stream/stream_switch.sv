// Passes Ethernet frames between the network and the slots, by the fourth byte of the destination
// address. It stores each frame whole before it forwards it. docs/streams.md describes it.
//
// Port p is at [32*p +: 32] and so on; the last is the network. Every output is a register.
module stream_switch #(
    parameter int SLOTS = 4
) (
    input logic clk,
    input logic resetn,  // for two cycles at least

    input  logic        reg_en,
    input  logic        reg_we,
    input  logic [ 9:0] reg_addr,
    input  logic [31:0] reg_wdata,
    output logic [31:0] reg_rdata,

    input logic [SLOTS-1:0] isolate,  // during a load; it disconnects the slot

    input  logic [32*SLOTS+31:0] s_tdata,
    input  logic [  4*SLOTS+3:0] s_tkeep,
    input  logic [      SLOTS:0] s_tlast,
    input  logic [      SLOTS:0] s_tvalid,
    output logic [      SLOTS:0] s_tready,

    output logic [32*SLOTS+31:0] m_tdata,
    output logic [  4*SLOTS+3:0] m_tkeep,
    output logic [      SLOTS:0] m_tlast,
    output logic [      SLOTS:0] m_tvalid,
    input  logic [      SLOTS:0] m_tready
);
  localparam int PortBits = $clog2(SLOTS + 1);

  logic [SLOTS-1:0] connected, ends_chain;
  logic [23:0] patience;
  logic [4:0] source, target;
  logic [47:0] source_peer, target_address;
  logic handled;
  logic [2:0] fate;

  logic [SLOTS:0] full, read, empty, busy, write, commit;
  logic [8:0] read_at, write_at;
  logic [10:0] bytes;
  logic [31:0] word;
  wire [10:0] inbox_bytes[SLOTS+1];
  wire [31:0] inbox_word[SLOTS+1];

  wire [SLOTS:0] open = resetn ? {1'b1, connected & ~isolate} : '0;
  wire [10:0] source_bytes = inbox_bytes[source[PortBits-1:0]];
  wire [31:0] source_word = inbox_word[source[PortBits-1:0]];

  // Only the network's frames say where they go, so only its addresses are read.
  logic [95:0] network_addresses;
  always_ff @(posedge clk) begin
    if (s_tvalid[SLOTS] && s_tready[SLOTS] && inbox_bytes[SLOTS] < 11'd12)
      network_addresses <= {s_tdata[32*SLOTS+:32], network_addresses[95:32]};
  end

  stream_routes #(.SLOTS(SLOTS)) routes (.*);
  stream_mover #(.SLOTS(SLOTS)) mover (.*);

  for (genvar p = 0; p <= SLOTS; p++) begin : port
    stream_inbox inbox (
        .clk,
        .open(open[p]),
        .s_tdata(s_tdata[32*p+:32]),
        .s_tkeep(s_tkeep[4*p+:4]),
        .s_tlast(s_tlast[p]),
        .s_tvalid(s_tvalid[p]),
        .s_tready(s_tready[p]),
        .full(full[p]),
        .bytes(inbox_bytes[p]),
        .read(read[p]),
        .read_at,
        .word(inbox_word[p]),
        .empty(empty[p])
    );
    stream_outbox outbox (
        .clk,
        .open(open[p]),
        .busy(busy[p]),
        .write(write[p]),
        .write_at,
        .word,
        .commit(commit[p]),
        .bytes,
        .m_tdata(m_tdata[32*p+:32]),
        .m_tkeep(m_tkeep[4*p+:4]),
        .m_tlast(m_tlast[p]),
        .m_tvalid(m_tvalid[p]),
        .m_tready(m_tready[p])
    );
  end
endmodule
