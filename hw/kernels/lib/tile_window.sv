// The last SIDE×SIDE values of a stream with rows of 96. A cycle after a value comes, it is
// window[0][0]; the first index goes left from there, and the second up.
module tile_window #(
    parameter int SIDE = 3
) (
    input wire       clk,
    input wire       valid,
    input wire [6:0] x,
    input wire [7:0] value,

    output logic [SIDE*SIDE*8-1:0] window
);
  localparam int Column = SIDE * 8;

  logic [Column-9:0] above[96];
  wire [Column-1:0] column = {above[x], value};

  always_ff @(posedge clk) begin
    if (valid) begin
      above[x] <= column[Column-9:0];
      window   <= {window[(SIDE-1)*Column-1:0], column};
    end
  end
endmodule
