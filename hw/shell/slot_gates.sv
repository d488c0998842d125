// Each slot's reset, clock enable and isolation. A slot is in reset, and cut off, while it is being
// loaded and for four cycles after that or a kernel's reset. Its clock then runs in any case, so
// that the reset takes.
module slot_gates #(
    parameter int SLOTS = 4
) (
    input logic clk,
    input logic resetn,

    input logic [SLOTS-1:0] decouple,
    input logic [SLOTS-1:0] resets,
    input logic [SLOTS-1:0] clocks,

    output logic [SLOTS-1:0] connected,  // which is also the slots' `aresetn`
    output logic [SLOTS-1:0] clock_enable
);
  logic [SLOTS-1:0] cause_1, cause_2, cause_3;  // so many cycles ago

  wire [SLOTS-1:0] cause = resetn ? decouple | resets : '1;
  wire [SLOTS-1:0] in_reset = cause | cause_1 | cause_2 | cause_3;

  always_ff @(posedge clk) begin
    cause_1      <= cause;
    cause_2      <= cause_1;
    cause_3      <= cause_2;
    connected    <= ~in_reset;
    clock_enable <= clocks | in_reset;
  end
endmodule
