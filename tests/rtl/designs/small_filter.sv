// For wrapper_test.cpp: a stream kernel whose `s_tready` follows its `m_tready` at once.
//
// cotenant stream: small_filter
// cotenant reset: high
module small_filter (
    input wire clk, reset, s_tvalid, m_tready,
    input wire [31:0] s_tdata,
    output wire s_tready, m_tvalid, m_tlast,
    output wire [31:0] m_tdata
);
  gaussian_filter #(.WIDTH(12), .HEIGHT(4)) filter (
      .clk, .reset, .s_data(s_tdata), .s_valid(s_tvalid), .s_ready(s_tready),
      .m_data(m_tdata), .m_valid(m_tvalid), .m_ready(m_tready), .m_last(m_tlast));
endmodule
