// The Gaussian blur (1 2 1)ᵀ(1 2 1) / 16, rounded, on a stream of pixels as in window3x3.
module gaussian_filter #(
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

  function automatic logic [11:0] weighted(input logic [23:0] pixels);
    weighted = 12'(pixels[7:0]) + (12'(pixels[15:8]) << 1) + 12'(pixels[23:16]);
  endfunction

  for (genvar i = 0; i < 4; i++) begin : g_pixel
    assign m_data[8*i+:8] = 8'((weighted(above[8*i+:24]) + (weighted(level[8*i+:24]) << 1) +
                                weighted(below[8*i+:24]) + 12'd8) >> 4);
  end
endmodule
