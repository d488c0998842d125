// As in tests/conformance/kernels.cu.
//
// cotenant kernel: tally(out u32 seen[3], scratch u32 setups, scratch u32 counts[4096])
// cotenant registers: setup, count(counts)
module tally (
    input wire clk,
    input wire reset,
    input wire start,
    output wire ready,
    input wire [31:0] reg_0_i,
    input wire [31:0] reg_1_i,
    output wire [15:0] seen_addr,
    output wire seen_we,
    output wire [31:0] seen_din,
    output wire [15:0] setups_addr,
    input wire [31:0] setups_dout,
    output wire setups_we,
    output wire [31:0] setups_din,
    output wire [15:0] counts_addr,
    input wire [31:0] counts_dout,
    output wire counts_we,
    output wire [31:0] counts_din
);
  wire [15:0] index;
  wire acts;

  stepper steps (.count(reg_0_i[0] ? 16'd1 : reg_1_i[15:0]), .*);

  wire sets_up = reg_0_i[0];
  logic [31:0] others;  // the counts before this one but the first, ORed

  always_ff @(posedge clk) if (acts) others <= index == 0 ? 32'd0 : others | counts_dout;

  assign setups_addr = 16'd0;
  assign setups_we = acts && sets_up;
  assign setups_din = setups_dout + 32'd1;

  assign counts_addr = index;
  assign counts_we = acts && !sets_up && index == 0;
  assign counts_din = counts_dout + 32'd1;

  assign seen_addr = index == 0 ? 16'd1 : index == 1 ? 16'd0 : 16'd2;
  assign seen_we = acts;
  assign seen_din = index == 0 ? counts_din : index == 1 ? setups_dout : others | counts_dout;
endmodule
