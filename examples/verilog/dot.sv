// The dot products of rows with one vector of weights, scaled down by a shift. It shows a constant
// in a bank, a constant in a register, and a status that fails the job. dot.c is its reference:
//
//   cotenant kernel test dot.sv dot.c
//
// cotenant kernel: dot(const u32 shift, const i32 weights[16],
//                      in i32 rows[n<=64][16], out i32 products[n])
// cotenant registers: value(shift), count(products), status
// cotenant reset: high
module dot (
    input  wire clk,
    input  wire reset,
    input  wire start,
    output wire ready,

    input  wire [31:0] reg_0_i,
    input  wire [ 6:0] reg_1_i,
    output wire [31:0] reg_2_o,
    output wire        reg_2_o_vld,

    output wire [ 3:0] weights_addr,
    input  wire [31:0] weights_dout,
    output wire [ 9:0] rows_addr,
    input  wire [31:0] rows_dout,

    output logic        products_we,
    output logic [ 5:0] products_addr,
    output wire  [31:0] products_din
);
  localparam logic [31:0] BadShift = 1;

  logic running, adding;
  logic [10:0] element;  // being read
  logic [9:0] arrived;  // whose words the banks give now
  logic signed [31:0] sum;

  wire reads = running && element[10:4] != reg_1_i;

  always_ff @(posedge clk) begin
    running <= start || reads;
    element <= reads ? element + 11'd1 : 11'd0;

    adding <= reads;
    arrived <= element[9:0];

    sum <= (arrived[3:0] == 0 ? 32'd0 : sum) + weights_dout * rows_dout;
    products_we <= adding && &arrived[3:0];
    products_addr <= arrived[9:4];

    if (reset) {running, adding, products_we} <= 3'd0;
  end

  assign ready = !(running || products_we);
  assign reg_2_o = BadShift;
  assign reg_2_o_vld = start && reg_0_i > 31;
  assign weights_addr = element[3:0];
  assign rows_addr = element[9:0];
  assign products_din = sum >>> reg_0_i[4:0];
endmodule
