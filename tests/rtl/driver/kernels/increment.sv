// As in tests/conformance/kernels.cu. It also changes the bytes beyond the slice.
//
// cotenant kernel: increment(in u8 x[n<=7], out u8 y[n])
module increment (
    input wire clk,
    input wire reset,
    input wire start,
    output wire ready,
    output wire [15:0] x_addr,
    input wire [31:0] x_dout,
    output wire [15:0] y_addr,
    output wire y_we,
    output wire [31:0] y_din
);
  wire [15:0] index;
  wire acts;

  stepper steps (.count(16'd2), .*);

  assign {x_addr, y_addr} = {2{index}};
  assign y_we = acts;
  for (genvar i = 0; i < 4; i++) begin : bytes
    assign y_din[8*i+:8] = x_dout[8*i+:8] + 8'd1;
  end
endmodule
