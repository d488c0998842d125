// Turns a group's answers to a read into one word, three cycles after the read was on the slots'
// ports. The lowest three members vote; with no majority the highest of them wins, and all are
// blamed. An isolated slot answers 0.
module voter #(
    parameter int SLOTS = 4
) (
    input logic             clk,
    input logic [SLOTS-1:0] connected,

    input logic [         1:0] asker,       // a bit for each of two, which comes out with the word
    input logic [   SLOTS-1:0] group,
    input logic [32*SLOTS-1:0] slot_rdata,  // a cycle later

    output logic [      1:0] answered,
    output logic             is_void,   // the group was empty
    output logic [     31:0] answer,
    output logic [SLOTS-1:0] blamed
);
  function automatic logic [SLOTS-1:0] without_lowest(input logic [SLOTS-1:0] slots);
    without_lowest = slots & (slots - 1);
  endfunction

  function automatic logic [SLOTS-1:0] lowest(input logic [SLOTS-1:0] slots);
    lowest = slots & -slots;
  endfunction

  function automatic logic [31:0] word_of(input logic [SLOTS-1:0] slot);
    word_of = '0;
    for (int s = 0; s < SLOTS; s++) if (slot[s]) word_of = word_of | slot_rdata[32*s+:32];
  endfunction

  logic [1:0] choosing, voting;
  logic [SLOTS-1:0] chosen_a, chosen_b, chosen_c, slot_a, slot_b, slot_c;
  logic [31:0] a, b, c;

  always_ff @(posedge clk) begin
    choosing <= asker;
    if (asker != 0) begin
      chosen_a <= lowest(group);
      chosen_b <= lowest(without_lowest(group));
      chosen_c <= lowest(without_lowest(without_lowest(group)));
    end

    voting <= choosing;
    if (choosing != 0) begin
      slot_a <= chosen_a;
      slot_b <= chosen_b;
      slot_c <= chosen_c;
      a      <= word_of(chosen_a & connected);
      b      <= word_of(chosen_b & connected);
      c      <= word_of(chosen_c & connected);
    end

    answered <= voting;
    blamed   <= '0;
    if (voting != 0) begin
      is_void <= slot_a == 0;
      if (slot_b == 0) begin
        answer <= a;
      end else if (a == b) begin
        answer <= a;
        if (c != a) blamed <= slot_c;
      end else if (slot_c == 0) begin
        answer <= b;
        blamed <= slot_a | slot_b;
      end else begin
        answer <= c;
        blamed <= c == a ? slot_b : c == b ? slot_a : slot_a | slot_b | slot_c;
      end
    end
  end
endmodule
