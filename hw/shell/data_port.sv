// The data window: an AXI4 slave that moves a word a cycle. A transfer takes its kernel and offset
// from its first burst, and lasts for a block of each logical accelerator. Words that no
// accelerator is left for get SLVERR.
module data_port #(
    parameter int SLOTS = 4
) (
    input logic clk,
    input logic resetn,

    input  logic [19:0] awaddr,
    input  logic [ 7:0] awlen,
    input  logic        awvalid,
    output logic        awready,
    input  logic        wlast,
    input  logic        wvalid,
    output logic        wready,
    output logic [ 1:0] bresp,
    output logic        bvalid,
    input  logic        bready,
    input  logic [19:0] araddr,
    input  logic [ 7:0] arlen,
    input  logic        arvalid,
    output logic        arready,
    output logic [31:0] rdata,
    output logic [ 1:0] rresp,
    output logic        rlast,
    output logic        rvalid,
    input  logic        rready,

    input logic [4*SLOTS-1:0] ids,
    input logic [4*SLOTS-1:0] tmr_groups,
    input logic [4*SLOTS-1:0] dmr_groups,
    input logic [       15:0] block_words,
    input logic               abandon,      // what is left of a transfer

    // To the slot bus, which takes `wdata` straight from the master.
    input  logic             bus_is_taken,
    output logic             access,
    output logic             writing,
    output logic [SLOTS-1:0] group,
    output logic [     15:0] word,
    output logic             ends_block,

    input logic        answered,
    input logic        answer_is_void,
    input logic [31:0] answer,

    output logic       transferring,
    output logic [3:0] transfer_id
);
  localparam logic [2:0] IDLE = 0, ADDRESS = 1, WRITE = 2, RESPOND = 3, READ = 4;
  localparam logic [1:0] OKAY = 2'b00, SLVERR = 2'b10;

  logic [2:0] state;
  logic restart;
  logic [13:0] first_word;
  logic [SLOTS-1:0] pending;
  logic [8:0] to_ask;
  logic [7:0] to_deliver;

  // Answers wait here for the master. Its eight places outlast the way to a slot and back.
  logic [32:0] answers[8];
  logic [3:0] asked, arrived, delivered;

  wire unused = &{awaddr[1:0], araddr[1:0], awlen};
  wire may_access = !bus_is_taken && (group != 0 || pending == 0);
  wire asks = state == READ && to_ask != 0 && asked - delivered != 4'd8 && may_access;

  assign transferring = pending != 0;
  assign access = asks || (wvalid && wready);
  assign awready = state == ADDRESS && writing;
  assign arready = state == ADDRESS && !writing;
  assign wready = state == WRITE && may_access;
  assign bvalid = state == RESPOND;
  assign rvalid = arrived != delivered;
  assign rdata = answers[delivered[2:0]][31:0];
  assign rresp = answers[delivered[2:0]][32] ? SLVERR : OKAY;
  assign rlast = to_deliver == 0;

  accelerator_walk #(.SLOTS(SLOTS)) walk (
      .clk, .clear(!resetn || abandon), .ids, .tmr_groups, .dmr_groups,
      .restart, .id(transfer_id), .first_word({2'b00, first_word}), .block_words,
      .pending, .group, .word, .ends_block, .step(access && group != 0)
  );

  // While a transfer lasts its own direction goes first, since a burst the other way ends it.
  wire prefers_read = transferring ? !writing : writing;

  always_ff @(posedge clk) begin
    restart <= 1'b0;
    case (state)
      IDLE:
      if (awvalid && !(arvalid && prefers_read)) begin
        state   <= ADDRESS;
        writing <= 1'b1;
        bresp   <= OKAY;
        if (!transferring || !writing) {restart, transfer_id, first_word} <= {1'b1, awaddr[19:2]};
      end else if (arvalid) begin
        state      <= ADDRESS;
        writing    <= 1'b0;
        to_ask     <= {1'b0, arlen} + 1;
        to_deliver <= arlen;
        if (!transferring || writing) {restart, transfer_id, first_word} <= {1'b1, araddr[19:2]};
      end
      ADDRESS: state <= writing ? WRITE : READ;
      WRITE:
      if (access) begin
        if (group == 0) bresp <= SLVERR;
        if (wlast) state <= RESPOND;
      end
      RESPOND: if (bready) state <= IDLE;
      default: begin
        if (asks) begin
          to_ask <= to_ask - 1;
          asked  <= asked + 1;
        end
        if (rvalid && rready) begin
          to_deliver <= to_deliver - 1;
          delivered  <= delivered + 1;
          if (rlast) state <= IDLE;
        end
      end
    endcase
    if (answered) begin
      answers[arrived[2:0]] <= {answer_is_void, answer};
      arrived <= arrived + 1;
    end
    if (!resetn) begin
      state     <= IDLE;
      writing   <= 1'b0;
      asked     <= '0;
      arrived   <= '0;
      delivered <= '0;
    end
  end
endmodule
