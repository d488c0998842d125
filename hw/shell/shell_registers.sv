// The registers at ID 0 of the control window. A read's word comes a cycle after its request.
module shell_registers #(
    parameter int SLOTS = 4
) (
    input logic       clk,
    input logic       resetn,
    input logic [4:0] slot_count,

    input  logic        request,
    input  logic        write,
    input  logic [ 9:0] index,
    input  logic [31:0] write_data,
    output logic [31:0] read_data,

    output logic [4*SLOTS-1:0] ids,
    output logic [4*SLOTS-1:0] tmr_groups,
    output logic [4*SLOTS-1:0] dmr_groups,
    output logic [       15:0] block_words,
    output logic               block_is_written,
    output logic [  SLOTS-1:0] clocks,

    input  logic [   SLOTS-1:0] ready,
    input  logic [32*SLOTS-1:0] cycles,
    input  logic [32*SLOTS-1:0] errors,
    output logic [   SLOTS-1:0] errors_read
);
  localparam int IDS = 0, TMR = 2, DMR = 4, BLOCK = 6, CLOCKS = 7, WRITABLE = 10;
  localparam logic [9:0] SLOT_COUNT = 10, READY = 11, COUNTERS = 12;

  logic [32*WRITABLE-1:0] stored;

  assign ids = stored[32*IDS+:4*SLOTS];
  assign tmr_groups = stored[32*TMR+:4*SLOTS];
  assign dmr_groups = stored[32*DMR+:4*SLOTS];
  assign block_words = stored[32*BLOCK+:16];
  assign clocks = stored[32*CLOCKS+:SLOTS];
  assign block_is_written = request && write && index == 10'(BLOCK);

  wire [9:0] count = {5'd0, slot_count};
  wire [9:0] cycles_slot = index - COUNTERS;
  wire [9:0] errors_slot = cycles_slot - count;

  assign errors_read = request && !write && errors_slot < count ? SLOTS'(1) << errors_slot : '0;

  always_ff @(posedge clk) begin
    if (!resetn) begin
      stored <= '0;
    end else if (request) begin
      read_data <= '0;
      for (int i = 0; i < WRITABLE; i++) begin
        if (index == 10'(i)) read_data <= stored[32*i+:32];
        if (index == 10'(i) && write) stored[32*i+:32] <= write_data;
      end
      if (index == SLOT_COUNT) read_data <= 32'(slot_count);
      if (index == READY) read_data <= 32'(ready);
      for (int s = 0; s < SLOTS; s++) begin
        if (cycles_slot == 10'(s) && cycles_slot < count) read_data <= cycles[32*s+:32];
        if (errors_read[s]) read_data <= errors[32*s+:32];
      end
    end
  end
endmodule
