// The in-line packet processor: each little-endian word x of the payload becomes 4x + 5. The 14
// bytes of header and 18 of padding pass as they are.
//
// cotenant stream: packet_stream
// cotenant reset: high
module packet_stream (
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
  logic [3:0] head_words;  // that have passed
  wire in_payload = head_words == 4'd8;

  assign m_tdata  = in_payload ? (s_tdata << 2) + 32'd5 : s_tdata;
  assign m_tkeep  = s_tkeep;
  assign m_tlast  = s_tlast;
  assign m_tvalid = s_tvalid;
  assign s_tready = m_tready;

  always_ff @(posedge clk) begin
    if (reset || (s_tvalid && s_tready && s_tlast)) head_words <= '0;
    else if (s_tvalid && s_tready && !in_payload) head_words <= head_words + 4'd1;
  end
endmodule
