// Finds a frame's edges, four pixels in each cycle.
//
// cotenant kernel: sobel(in u8 image[128][128], out u8 result[128][128])
// cotenant reset: high
module sobel (
    input  wire clk,
    input  wire reset,
    input  wire start,
    output wire ready,

    output wire        image_en,
    output wire [11:0] image_addr,
    input  wire [31:0] image_dout,

    output wire        result_we,
    output wire [11:0] result_addr,
    output wire [31:0] result_din
);
  wire s_valid, s_ready, m_last;

  frame_walker walker (.*);

  sobel_filter filter (
      .s_data (image_dout),
      .m_data (result_din),
      .m_valid(result_we),
      .m_ready(1'b1),
      .*
  );
endmodule
