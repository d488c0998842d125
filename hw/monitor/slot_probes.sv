// The monitor's probes: bit 2s is slot s's start, and bit 2s+1 its ready. A start that our wrapper
// ignores, because its hold register is set, begins no run and is left out.
module slot_probes #(
    parameter int SLOTS = 4
) (
    input logic clk,

    input logic [   SLOTS-1:0] slot_aresetn,
    input logic [   SLOTS-1:0] slot_start,
    input logic [   SLOTS-1:0] slot_en,
    input logic                slot_we,
    input logic                slot_mode,
    input logic [        15:0] slot_addr,
    input logic [32*SLOTS-1:0] slot_wdata,
    input logic [   SLOTS-1:0] ready,         // a cycle after the slots' ports

    output logic [31:0] probes
);
  localparam logic [15:0] HOLD_REGISTER = 16'h3FF;

  logic [SLOTS-1:0] held, started;

  always_ff @(posedge clk) begin
    started <= slot_start & ~held;
    held    <= held & slot_aresetn;
    if (slot_we && !slot_mode && slot_addr == HOLD_REGISTER) begin
      for (int s = 0; s < SLOTS; s++) if (slot_en[s]) held[s] <= slot_wdata[32*s];
    end
  end

  always_comb begin
    probes = '0;
    for (int s = 0; s < SLOTS; s++) probes[2*s+:2] = {ready[s], started[s]};
  end
endmodule
