// As in tests/conformance/kernels.cu.
//
// cotenant kernel: locate(out u64 place[2])
// cotenant registers: index, groups
module locate (
    input wire clk,
    input wire reset,
    input wire start,
    output wire ready,
    input wire [31:0] reg_0_i,
    input wire [31:0] reg_1_i,
    output wire [15:0] place_addr,
    output wire place_we,
    output wire [31:0] place_din
);
  wire [15:0] index;
  wire acts;

  stepper steps (.count(16'd4), .*);

  assign place_addr = index;
  assign place_we = acts;
  assign place_din = index[0] ? 32'd0 : index[1] ? reg_1_i : reg_0_i;
endmodule
