// Sobel's gradient |gx| + |gy|, at most 255, on a stream of pixels as in window3x3.
module sobel_filter #(
    parameter int WIDTH  = 128,
    parameter int HEIGHT = 128
) (
    input wire clk,
    input wire reset,

    input  wire [31:0] s_data,
    input  wire        s_valid,
    output wire        s_ready,

    output wire [31:0] m_data,
    output wire        m_valid,
    input  wire        m_ready,
    output wire        m_last
);
  wire [47:0] above, level, below;
  window3x3 #(
      .WIDTH (WIDTH),
      .HEIGHT(HEIGHT)
  ) window (
      .*
  );

  function automatic logic [10:0] side(input logic [7:0] first, middle, last);
    side = 11'(first) + (11'(middle) << 1) + 11'(last);
  endfunction

  function automatic logic [10:0] distance(input logic [10:0] a, b);
    distance = a > b ? a - b : b - a;
  endfunction

  for (genvar i = 0; i < 4; i++) begin : g_pixel
    wire [10:0] left = side(above[8*i+:8], level[8*i+:8], below[8*i+:8]);
    wire [10:0] right = side(above[8*i+16+:8], level[8*i+16+:8], below[8*i+16+:8]);
    wire [10:0] top = side(above[8*i+:8], above[8*i+8+:8], above[8*i+16+:8]);
    wire [10:0] bottom = side(below[8*i+:8], below[8*i+8+:8], below[8*i+16+:8]);
    wire [10:0] gradient = distance(left, right) + distance(top, bottom);
    assign m_data[8*i+:8] = gradient > 255 ? 8'd255 : gradient[7:0];
  end
endmodule
