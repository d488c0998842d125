// As in tests/conformance/kernels.cu.
//
// cotenant kernel: unready(scratch u32 unused)
// cotenant registers: setup, status
module unready (
    input wire clk,
    input wire reset,
    input wire start,
    output wire ready,
    input wire [31:0] reg_0_i,
    output wire [31:0] reg_1_o,
    output wire reg_1_o_vld
);
  wire [15:0] index;
  wire acts;

  stepper steps (.count(16'd1), .*);

  assign reg_1_o = 32'd17;
  assign reg_1_o_vld = acts && reg_0_i[0];
endmodule
