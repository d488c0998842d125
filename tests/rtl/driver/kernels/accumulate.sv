// Keeps a sum in its output bank, the number of runs in register 0 and `values` in register 1.
// The tests give it the ARTICo³ convention.
//
// cotenant kernel: accumulate(const u32 k[8], in u32 x[8], out u32 y[8])
// cotenant registers: none, none
module accumulate (
    input wire clk,
    input wire reset,
    input wire start,
    output wire ready,
    input wire [31:0] values,
    input wire [31:0] reg_0_i,
    output wire [31:0] reg_0_o,
    output wire reg_0_o_vld,
    output wire [31:0] reg_1_o,
    output wire reg_1_o_vld,
    output wire [15:0] k_addr,
    input wire [31:0] k_dout,
    output wire [15:0] x_addr,
    input wire [31:0] x_dout,
    output wire [15:0] y_addr,
    input wire [31:0] y_dout,
    output wire y_we,
    output wire [31:0] y_din
);
  wire [15:0] index;
  wire acts;

  stepper steps (.count(16'd8), .*);

  assign {k_addr, x_addr, y_addr} = {3{index}};
  assign y_we = acts;
  assign y_din = y_dout + k_dout * x_dout;

  assign {reg_0_o_vld, reg_1_o_vld} = {2{acts && index == 0}};
  assign reg_0_o = reg_0_i + 32'd1;
  assign reg_1_o = values;
endmodule
