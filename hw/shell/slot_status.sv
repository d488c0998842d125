// Watches the slots: the ready vector with its interrupt, and the counters of cycles and errors.
module slot_status #(
    parameter int SLOTS = 4
) (
    input logic clk,
    input logic resetn,

    input logic [SLOTS-1:0] connected,
    input logic [SLOTS-1:0] slot_start,
    input logic [SLOTS-1:0] slot_ready,
    input logic [SLOTS-1:0] blamed,
    input logic [SLOTS-1:0] errors_read,

    output logic [   SLOTS-1:0] ready,   // a cycle after the slots' ports
    output logic                irq,
    output logic [32*SLOTS-1:0] cycles,
    output logic [32*SLOTS-1:0] errors
);
  logic [SLOTS-1:0] started, running;

  wire [SLOTS-1:0] live_ready = slot_ready & connected;

  // Ready is still high from the last run just after a start, so only its rise ends a run.
  always_ff @(posedge clk) begin
    started <= slot_start;
    ready   <= live_ready;
    irq     <= resetn && live_ready != ready;
    running <= ((running & ~(live_ready & ~ready)) | slot_start) & connected;
  end

  for (genvar s = 0; s < SLOTS; s++) begin : counters
    always_ff @(posedge clk) begin
      if (!resetn || started[s]) cycles[32*s+:32] <= '0;
      else if (running[s] && !ready[s]) cycles[32*s+:32] <= cycles[32*s+:32] + 1;

      if (!resetn) errors[32*s+:32] <= '0;
      else if (errors_read[s]) errors[32*s+:32] <= {31'd0, blamed[s]};
      else if (blamed[s]) errors[32*s+:32] <= errors[32*s+:32] + 1;
    end
  end
endmodule
