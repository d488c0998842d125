// Adds two vectors, an element in each cycle.
//
// cotenant kernel: vadd(in i32 a[n<=1024], in i32 b[n], out i32 sum[n])
// cotenant registers: count(a)
// cotenant reset: high
module vadd (
    input  wire clk,
    input  wire reset,
    input  wire start,
    output wire ready,

    input wire [10:0] reg_0_i,

    output wire [10:0] a_addr,
    input  wire [31:0] a_dout,
    output wire [10:0] b_addr,
    input  wire [31:0] b_dout,

    output logic        sum_we,
    output logic [10:0] sum_addr,
    output wire  [31:0] sum_din
);
  logic running;
  logic [10:0] index;

  wire reads = running && index != reg_0_i;

  always_ff @(posedge clk) begin
    running <= !reset && (start || reads);
    index <= reads ? index + 11'd1 : 11'd0;
    sum_we <= !reset && reads;
    sum_addr <= index;
  end

  assign ready = !running;
  assign a_addr = index;
  assign b_addr = index;
  assign sum_din = a_dout + b_dout;
endmodule
