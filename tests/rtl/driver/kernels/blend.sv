// As in tests/conformance/kernels.cu.
//
// cotenant kernel: blend(const u32 scale, const u32 table[], in u32 x[n], inout u32 sum[n],
//                        out u32 before[n])
// cotenant registers: value(scale), count(table), count(x)
// cotenant bank: 16384
module blend (
    input wire clk,
    input wire reset,
    input wire start,
    output wire ready,
    input wire [31:0] reg_0_i,
    input wire [31:0] reg_1_i,
    input wire [31:0] reg_2_i,
    output wire [15:0] table_addr,
    input wire [31:0] table_dout,
    output wire [15:0] x_addr,
    input wire [31:0] x_dout,
    output wire [15:0] sum_addr,
    input wire [31:0] sum_dout,
    output wire sum_we,
    output wire [31:0] sum_din,
    output wire [15:0] before_addr,
    output wire before_we,
    output wire [31:0] before_din
);
  wire [15:0] index;
  wire acts;

  stepper #(.CYCLES(3)) steps (.count(reg_2_i[15:0]), .*);

  assign {x_addr, sum_addr, before_addr} = {3{index}};
  assign table_addr = 16'(x_dout % reg_1_i);
  assign {sum_we, before_we} = {2{acts}};
  assign sum_din = sum_dout + reg_0_i * table_dout;
  assign before_din = sum_dout;
endmodule
