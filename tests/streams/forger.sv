// A hostile kernel: it addresses each reply to the six bytes that follow the frame's header and
// padding. It also inverts the words after those, so that a test can tell that it ran.
//
// cotenant stream: forger
// cotenant reset: high
module forger (
    input wire clk,
    input wire reset,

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
  logic [31:0] frame[16];
  logic [3:0] at, last;
  logic sending;
  wire unused = &s_tkeep;

  assign s_tready = !sending;
  assign m_tdata  = at < 4'd2 ? frame[at+4'd8] : at < 4'd10 ? frame[at] : ~frame[at];
  assign m_tkeep  = 4'hf;
  assign m_tlast  = at == last;
  assign m_tvalid = sending;

  always_ff @(posedge clk) begin
    if (sending ? m_tready : s_tvalid) begin
      if (!sending) frame[at] <= s_tdata;
      if (!sending) last <= at;
      at <= at + 4'd1;
      if (sending ? m_tlast : s_tlast) {sending, at} <= {!sending, 4'd0};
    end
    if (reset) {sending, at} <= '0;
  end
endmodule
