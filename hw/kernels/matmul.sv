// Multiplies two 32×32 matrices, with one pipelined multiply-add in each cycle.
//
// cotenant kernel: matmul(in i32 a[32][32], in i32 b[32][32], out i32 product[32][32])
// cotenant reset: high
module matmul (
    input  wire clk,
    input  wire reset,
    input  wire start,
    output wire ready,

    output wire [ 9:0] a_addr,
    input  wire [31:0] a_dout,
    output wire [ 9:0] b_addr,
    input  wire [31:0] b_dout,

    output logic        product_we,
    output logic [ 9:0] product_addr,
    output logic [31:0] product_din
);
  // A step is a row, a column and a term. Each passes through these stages in turn.
  logic reading, multiplying, adding;
  logic [14:0] read_step, multiply_step, add_step;
  logic [31:0] term;

  always_ff @(posedge clk) begin
    reading <= start || (reading && !(&read_step));
    read_step <= reading ? read_step + 15'd1 : 15'd0;

    multiplying <= reading;
    multiply_step <= read_step;

    adding <= multiplying;
    add_step <= multiply_step;
    term <= a_dout * b_dout;

    product_we <= adding && &add_step[4:0];
    product_addr <= add_step[14:5];
    product_din <= (add_step[4:0] == 0 ? 32'd0 : product_din) + term;

    if (reset) {reading, multiplying, adding, product_we} <= 4'd0;
  end

  assign ready  = !(reading || multiplying || adding || product_we);
  assign a_addr = {read_step[14:10], read_step[4:0]};
  assign b_addr = {read_step[4:0], read_step[9:5]};
endmodule
