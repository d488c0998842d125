// As ../../../../hls/src/a3_mixer/hls/mixer.cpp, without its static variable.
module Mixer (
    input clk, reset, start,
    output reg ready,
    input [31:0] values,
    input [31:0] reg_0_i, reg_1_i,
    output [31:0] reg_1_o,
    output reg_1_o_vld,
    output [15:0] bram_0_addr, bram_1_addr, bram_2_addr, bram_3_addr, bram_4_addr,
    input [31:0] bram_0_dout, bram_1_dout, bram_2_dout, bram_3_dout, bram_4_dout,
    output bram_2_we, bram_3_we, bram_4_we,
    output [31:0] bram_2_din, bram_3_din, bram_4_din
);
  reg busy;
  reg [15:0] i;
  reg [1:0] phase;
  wire writes = busy && phase == 1;
  wire [31:0] mixed = 3 * bram_0_dout + 5 * bram_1_dout + 7 * bram_2_dout + 11 * bram_3_dout +
                      reg_0_i + values;

  assign {bram_0_addr, bram_1_addr, bram_2_addr, bram_3_addr, bram_4_addr} = {5{i}};
  assign {bram_2_we, bram_3_we, bram_4_we, reg_1_o_vld} = {4{writes}};
  assign {bram_2_din, bram_3_din, bram_4_din} = {mixed, ~mixed, bram_4_dout + mixed};
  assign reg_1_o = reg_1_i + mixed;

  always @(posedge clk)
    if (reset) {busy, ready} <= 0;
    else if (start) {busy, ready, i, phase} <= {1'b1, 19'd0};
    else if (busy) begin
      phase <= phase + 1;
      if (phase == 3) i <= i + 1;
      if (phase == 3 && i == 6) {busy, ready} <= 2'b01;
    end
endmodule
