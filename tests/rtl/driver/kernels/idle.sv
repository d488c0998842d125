// As in tests/conformance/kernels.cu.
//
// cotenant kernel: idle(out u32 y[n<=1000])
module idle (
    input wire clk,
    input wire start,
    output wire ready,
    output wire y_we,
    output wire [31:0] y_din
);
  assign ready = !start;
  assign {y_we, y_din} = '0;
endmodule
