// Does nothing, so that a call costs only its dispatch.
//
// cotenant kernel: empty()
module empty (
    input  wire  clk,
    input  wire  start,
    output logic ready
);
  always_ff @(posedge clk) ready <= !start;
endmodule
