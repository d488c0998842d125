// The built-in `gaussian`, on images in packets.
//
// cotenant stream: gaussian_stream
// cotenant reset: high
module gaussian_stream (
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
  wire may_begin, begins, completes;
  wire [15:0] ether_type;
  wire [31:0] number, s_data, m_data;
  wire s_valid, s_ready, m_valid, m_ready, unused_last;

  image_unpacker unpacker (.pixels(s_data), .pixels_valid(s_valid), .pixels_ready(s_ready), .*);
  gaussian_filter filter (.reset(reset || begins), .m_last(unused_last), .*);
  image_packer packer (.pixels(m_data), .pixels_valid(m_valid), .pixels_ready(m_ready), .*);
endmodule
