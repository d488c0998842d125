// Drives the slots' ports from registers. Every member of a group gets the same access, and starts
// when its block ends. A command goes before a word of a transfer.
module slot_bus #(
    parameter int SLOTS = 4
) (
    input logic             clk,
    input logic [SLOTS-1:0] connected,

    input logic             command_access,
    input logic             command_writes,
    input logic             command_of_memory,
    input logic [SLOTS-1:0] command_group,
    input logic [     15:0] command_word,
    input logic [     31:0] command_data,
    input logic [SLOTS-1:0] command_starts,

    input logic             data_access,
    input logic             data_writes,
    input logic [SLOTS-1:0] data_group,
    input logic [     15:0] data_word,
    input logic [     31:0] data,
    input logic             data_ends_block,

    output logic [   SLOTS-1:0] slot_start,
    output logic [   SLOTS-1:0] slot_en,
    output logic                slot_we,
    output logic                slot_mode,
    output logic [        15:0] slot_addr,
    output logic [32*SLOTS-1:0] slot_wdata,

    // The read that is on the slots' ports.
    output logic             command_reads,
    output logic             data_reads,
    output logic [SLOTS-1:0] addressed
);
  logic [SLOTS-1:0] filled;

  wire [SLOTS-1:0] group = command_access ? command_group : data_access ? data_group : '0;
  wire writes = command_access ? command_writes : data_access && data_writes;
  wire [SLOTS-1:0] written = writes ? group & connected : '0;
  wire [31:0] value = command_access ? command_data : data;

  always_ff @(posedge clk) begin
    addressed     <= group;
    command_reads <= command_access && !command_writes;
    data_reads    <= data_access && !data_writes;
    filled        <= data_access && data_ends_block ? written : '0;
    slot_start    <= (filled | command_starts) & connected;
    slot_en       <= group & connected;
    slot_we       <= writes;
    slot_mode     <= !command_access || command_of_memory;
    slot_addr     <= command_access ? command_word : data_word;
    // A slot never sees a word that is meant for another.
    for (int s = 0; s < SLOTS; s++) slot_wdata[32*s+:32] <= written[s] ? value : '0;
  end
endmodule
