// Counts `index` from 0 to `count` - 1 after a start. Each value lasts CYCLES cycles, and `acts`
// marks the last of them, by when a bank has answered.
module stepper #(
    parameter int CYCLES = 2
) (
    input  wire         clk,
    input  wire         reset,  // active low
    input  wire         start,
    output wire         ready,
    input  wire  [15:0] count,
    output logic [15:0] index,
    output wire         acts
);
  logic running;
  logic [1:0] cycle;

  assign ready = !running;
  assign acts  = running && index != count && cycle == 2'(CYCLES - 1);

  always_ff @(posedge clk) begin
    running <= reset && (start || running && index != count);
    cycle   <= running && !acts ? cycle + 2'd1 : 2'd0;
    index   <= running ? index + 16'(acts) : 16'd0;
  end
endmodule
