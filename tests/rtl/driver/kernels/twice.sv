// As in tests/conformance/kernels.cu.
//
// cotenant kernel: twice(in u32 x[n<=1000], out u32 y[n])
// cotenant registers: count(x)
module twice (
    input wire clk,
    input wire reset,
    input wire start,
    output wire ready,
    input wire [31:0] reg_0_i,
    output wire [15:0] x_addr,
    input wire [31:0] x_dout,
    output wire [15:0] y_addr,
    output wire y_we,
    output wire [31:0] y_din
);
  wire [15:0] index;
  wire acts;

  stepper steps (.count(reg_0_i[15:0]), .*);

  assign {x_addr, y_addr} = {2{index}};
  assign y_we = acts;
  assign y_din = x_dout << 1;
endmodule
