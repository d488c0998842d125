// As in tests/conformance/kernels.cu.
//
// cotenant kernel: relay(out u32 seen, scratch_up u32 up, scratch_down u32 down)
// cotenant registers: setup
module relay (
    input wire clk,
    input wire reset,
    input wire start,
    output wire ready,
    input wire [31:0] reg_0_i,
    output wire [15:0] seen_addr,
    output wire seen_we,
    output wire [31:0] seen_din,
    output wire [15:0] up_addr,
    input wire [31:0] up_dout,
    output wire up_we,
    output wire [31:0] up_din,
    output wire [15:0] down_addr,
    output wire down_we,
    output wire [31:0] down_din
);
  wire [15:0] index;
  wire acts;

  stepper steps (.count(16'd1), .*);

  assign {seen_addr, up_addr, down_addr} = {3{index}};
  assign {seen_we, up_we, down_we} = {3{acts}};
  assign {seen_din, down_din} = {2{up_dout}};
  assign up_din = reg_0_i[0] ? 32'd41 : up_dout + 32'd1;
endmodule
