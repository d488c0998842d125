// Carries out the control window's accesses to a kernel: its registers, reset, start, and the
// reductions. They may come in the middle of a transfer, and do not disturb it.
module kernel_commands #(
    parameter int SLOTS = 4
) (
    input logic clk,
    input logic resetn,

    input  logic        request,
    input  logic        write,
    input  logic [ 3:0] id,
    input  logic [ 3:0] operation,
    input  logic [ 9:0] index,
    output logic        done,
    output logic [31:0] result,

    input logic [4*SLOTS-1:0] ids,
    input logic [4*SLOTS-1:0] tmr_groups,
    input logic [4*SLOTS-1:0] dmr_groups,
    input logic [       15:0] block_words,

    output logic [SLOTS-1:0] resets,
    output logic [SLOTS-1:0] starts,

    // To the slot bus, which never makes it wait.
    output logic             access,
    output logic             of_memory,
    output logic [SLOTS-1:0] group,
    output logic [     15:0] word,

    input logic        answered,
    input logic [31:0] answer
);
  localparam logic [3:0] REGISTER = 0;
  localparam logic [3:0] RESET = 1, START = 2;  // when written
  localparam logic [3:0] SUM = 1, MAXIMUM = 2, MINIMUM = 3;  // when read
  localparam logic [1:0] IDLE = 0, WALK = 1, SETTLE = 2;

  logic [1:0] state;
  logic [2:0] settling;
  logic [SLOTS-1:0] pending;
  logic unused_ends_block;

  wire reduces = !write && operation >= SUM && operation <= MINIMUM;
  wire uses_bus = reduces || operation == REGISTER;

  assign access = state == WALK && group != 0;
  assign of_memory = reduces;

  accelerator_walk #(.SLOTS(SLOTS)) walk (
      .clk, .clear(!resetn || state == SETTLE), .ids, .tmr_groups, .dmr_groups,
      .restart(request), .id,
      .first_word(reduces ? 16'd0 : {6'd0, index}), .block_words(reduces ? block_words : 16'd1),
      .pending, .group, .word, .ends_block(unused_ends_block), .step(access)
  );

  always_ff @(posedge clk) begin
    done   <= 1'b0;
    resets <= '0;
    starts <= '0;
    case (state)
      IDLE:
      if (request) begin
        state    <= WALK;
        settling <= '1;
        result   <= operation == MINIMUM ? '1 : '0;
      end
      WALK: begin
        if (write && operation == RESET) resets <= pending;
        if (write && operation == START) starts <= pending;
        // A register is only the first accelerator's.
        if (!uses_bus || pending == 0 || (access && !reduces)) state <= SETTLE;
      end
      // Until the last answer is in, and a reset is over.
      default: begin
        settling <= settling - 1;
        if (settling == 0) begin
          state <= IDLE;
          done  <= 1'b1;
        end
      end
    endcase
    if (answered) begin
      case (operation)
        MAXIMUM: if (answer > result) result <= answer;
        MINIMUM: if (answer < result) result <= answer;
        default: result <= result + answer;
      endcase
    end
    if (!resetn) state <= IDLE;
  end
endmodule
