// For wrapper_test.cpp. It has every ARTICo³ port on its first bank, a reset that is active low, and
// a `ready` that falls late. A run copies word 0 of bank 0 to its word 1 and `values` to register 1,
// after the mischief that register 0 chooses.
//
// cotenant kernel: probe(inout u32 a[5], inout u32 b[5], inout u32 c[5])
// cotenant registers: none, none
module probe (clk, reset, start, ready, values, reg_0_i, reg_1_o, reg_1_o_vld, bram_0_clk,
              bram_0_rst, bram_0_en, bram_0_we, bram_0_addr, bram_0_din, bram_0_dout);
  input clk, reset, start;
  output reg ready;
  input [31:0] values, reg_0_i, bram_0_dout;
  output [31:0] reg_1_o, bram_0_addr, bram_0_din;
  output reg_1_o_vld, bram_0_clk, bram_0_rst, bram_0_en, bram_0_we;

  reg [28:0] steps;
  // verilator lint_off UNOPTFLAT
  wire restless = reg_0_i == 4 && steps[9] && !restless;
  // verilator lint_on UNOPTFLAT

  always @(posedge clk) begin
    steps <= reset ? {steps[27:0], start} : 0;
    ready <= steps[28:3] == 0 && !restless;
    if (steps[9] && reg_0_i == 1) $finish;
    if (steps[9] && reg_0_i == 2) $stop;
    if (steps[9] && reg_0_i == 3) $fatal(1, "mischief");
  end

  assign {bram_0_clk, bram_0_rst} = {clk, 1'b0};
  assign bram_0_en = steps[20] || steps[25];
  assign bram_0_we = steps[25];
  assign bram_0_addr = {31'd0, steps[25]};
  assign bram_0_din = bram_0_dout;
  assign reg_1_o = values;
  assign reg_1_o_vld = start;
endmodule
