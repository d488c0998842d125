// Walks a block of words in each logical accelerator of a kernel: TMR groups by rising number, then
// DMR groups, then ungrouped slots by rising index.
module accelerator_walk #(
    parameter int SLOTS = 4
) (
    input logic clk,
    input logic clear,

    input logic [4*SLOTS-1:0] ids,
    input logic [4*SLOTS-1:0] tmr_groups,
    input logic [4*SLOTS-1:0] dmr_groups,

    input logic        restart,
    input logic [ 3:0] id,
    input logic [15:0] first_word,
    input logic [15:0] block_words,

    output logic [SLOTS-1:0] pending,     // the slots whose block has not ended
    output logic [SLOTS-1:0] group,       // whose turn it is; none for a cycle between blocks
    output logic [     15:0] word,
    output logic             ends_block,
    input  logic             step         // only while there is a group
);
  localparam int RANK_BITS = 6;

  function automatic logic [SLOTS-1:0] slots_of(input logic [3:0] kernel);
    for (int s = 0; s < SLOTS; s++) slots_of[s] = ids[4*s+:4] == kernel;
  endfunction

  // The members of one logical accelerator share a rank, and the lowest rank goes first.
  function automatic logic [RANK_BITS-1:0] rank_of(input logic [3:0] slot, tmr, dmr);
    rank_of = tmr != 0 ? {2'd0, tmr} : dmr != 0 ? {2'd1, dmr} : {2'd2, slot};
  endfunction

  // From the top bit of the ranks down, those with a 1 drop out if any has a 0.
  function automatic logic [SLOTS-1:0] first_among(input logic [SLOTS-1:0] slots);
    logic [RANK_BITS*SLOTS-1:0] ranks;
    logic [SLOTS-1:0] lower;
    for (int s = 0; s < SLOTS; s++)
      ranks[RANK_BITS*s+:RANK_BITS] = rank_of(4'(s), tmr_groups[4*s+:4], dmr_groups[4*s+:4]);
    first_among = slots;
    for (int b = RANK_BITS - 1; b >= 0; b--) begin
      for (int s = 0; s < SLOTS; s++) lower[s] = first_among[s] && !ranks[RANK_BITS*s+b];
      if (lower != 0) first_among = lower;
    end
  endfunction

  logic [15:0] block_begin, block_length, words_left;

  assign ends_block = words_left == 1;

  always_ff @(posedge clk) begin
    if (clear) begin
      pending <= '0;
      group   <= '0;
    end else if (restart) begin
      pending      <= id == 0 || block_words == 0 ? '0 : slots_of(id);
      group        <= '0;
      block_begin  <= first_word;
      block_length <= block_words;
    end else if (step) begin
      word       <= word + 1;
      words_left <= words_left - 1;
      if (ends_block) begin
        pending <= pending & ~group;
        group   <= '0;
      end
    end else if (group == 0 && pending != 0) begin
      group      <= first_among(pending);
      word       <= block_begin;
      words_left <= block_length;
    end
  end
endmodule
