// As in tests/conformance/kernels.cu.
//
// cotenant kernel: refuse(in i32 code)
// cotenant registers: status
module refuse (
    input wire clk,
    input wire reset,
    input wire start,
    output wire ready,
    output wire [31:0] reg_0_o,
    output wire reg_0_o_vld,
    output wire [15:0] code_addr,
    input wire [31:0] code_dout
);
  wire [15:0] index;
  wire acts;

  stepper steps (.count(16'd1), .*);

  assign code_addr = index;
  assign reg_0_o = code_dout;
  assign reg_0_o_vld = acts;
endmodule
