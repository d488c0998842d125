// The register contract of ARTICo³: a control window and a data window in front of the slots.
// Its ports are described in shell.sv.
module shuffler #(
    parameter int SLOTS = 4
) (
    input  logic             clk,
    input  logic             resetn,
    input  logic [      4:0] slot_count,
    input  logic [SLOTS-1:0] decouple,
    output logic             irq,

    input  logic [19:0] control_awaddr,
    input  logic        control_awvalid,
    output logic        control_awready,
    input  logic [31:0] control_wdata,
    input  logic        control_wvalid,
    output logic        control_wready,
    output logic [ 1:0] control_bresp,
    output logic        control_bvalid,
    input  logic        control_bready,
    input  logic [19:0] control_araddr,
    input  logic        control_arvalid,
    output logic        control_arready,
    output logic [31:0] control_rdata,
    output logic [ 1:0] control_rresp,
    output logic        control_rvalid,
    input  logic        control_rready,

    input  logic [19:0] data_awaddr,
    input  logic [ 7:0] data_awlen,
    input  logic        data_awvalid,
    output logic        data_awready,
    input  logic [31:0] data_wdata,
    input  logic        data_wlast,
    input  logic        data_wvalid,
    output logic        data_wready,
    output logic [ 1:0] data_bresp,
    output logic        data_bvalid,
    input  logic        data_bready,
    input  logic [19:0] data_araddr,
    input  logic [ 7:0] data_arlen,
    input  logic        data_arvalid,
    output logic        data_arready,
    output logic [31:0] data_rdata,
    output logic [ 1:0] data_rresp,
    output logic        data_rlast,
    output logic        data_rvalid,
    input  logic        data_rready,

    output logic [   SLOTS-1:0] slot_clock_enable,
    output logic [   SLOTS-1:0] slot_aresetn,
    output logic [   SLOTS-1:0] slot_start,
    input  logic [   SLOTS-1:0] slot_ready,
    output logic [   SLOTS-1:0] slot_en,
    output logic                slot_we,
    output logic                slot_mode,
    output logic [        15:0] slot_addr,
    output logic [32*SLOTS-1:0] slot_wdata,
    input  logic [32*SLOTS-1:0] slot_rdata,

    // For the monitor.
    output logic [SLOTS-1:0] ready,
    output logic [      7:0] axi_events
);
  logic request, write;
  logic [17:0] address;
  logic [31:0] write_data, register_data, command_result;
  logic register_done, command_done, commanding;

  logic [4*SLOTS-1:0] written_ids, ids, tmr_groups, dmr_groups;
  logic [15:0] block_words;
  logic block_is_written;
  logic [SLOTS-1:0] clocks, connected, resets, command_starts, errors_read, blamed;
  logic [32*SLOTS-1:0] cycles, errors;

  logic command_access, command_of_memory, command_reads;
  logic data_access, data_writes, data_ends_block, data_reads, transferring;
  logic [SLOTS-1:0] command_group, data_group, addressed;
  logic [15:0] command_word, data_word;
  logic [3:0] transfer_id;
  logic [1:0] answered;
  logic answer_is_void;
  logic [31:0] answer;

  wire is_for_shell = address[17:10] == 0;
  wire [SLOTS-1:0] absent = {SLOTS{1'b1}} << slot_count;

  assign ids = written_ids & ~({4 * SLOTS{1'b1}} << {slot_count, 2'b00});
  assign slot_aresetn = connected;

  always_ff @(posedge clk) begin
    register_done <= request && is_for_shell;
    commanding <= resetn && !command_done && (commanding || (request && !is_for_shell));
    axi_events <= {
      transferring ? transfer_id : 4'd0,
      commanding && !write,
      commanding && write,
      transferring && !data_writes,
      transferring && data_writes
    };
  end

  axi_lite_port control (
      .clk, .resetn,
      .awaddr(control_awaddr), .awvalid(control_awvalid), .awready(control_awready),
      .wdata(control_wdata), .wvalid(control_wvalid), .wready(control_wready),
      .bresp(control_bresp), .bvalid(control_bvalid), .bready(control_bready),
      .araddr(control_araddr), .arvalid(control_arvalid), .arready(control_arready),
      .rdata(control_rdata), .rresp(control_rresp), .rvalid(control_rvalid),
      .rready(control_rready),
      .request, .write, .address, .write_data,
      .done(register_done || command_done),
      .read_data(register_done ? register_data : command_result)
  );

  shell_registers #(.SLOTS(SLOTS)) registers (
      .clk, .resetn, .slot_count,
      .request(request && is_for_shell), .write, .index(address[9:0]), .write_data,
      .read_data(register_data),
      .ids(written_ids), .tmr_groups, .dmr_groups, .block_words, .block_is_written, .clocks,
      .ready, .cycles, .errors, .errors_read
  );

  kernel_commands #(.SLOTS(SLOTS)) commands (
      .clk, .resetn,
      .request(request && !is_for_shell), .write,
      .id(address[17:14]), .operation(address[13:10]), .index(address[9:0]),
      .done(command_done), .result(command_result),
      .ids, .tmr_groups, .dmr_groups, .block_words, .resets, .starts(command_starts),
      .access(command_access), .of_memory(command_of_memory), .group(command_group),
      .word(command_word), .answered(answered[1]), .answer
  );

  data_port #(.SLOTS(SLOTS)) data (
      .clk, .resetn,
      .awaddr(data_awaddr), .awlen(data_awlen), .awvalid(data_awvalid), .awready(data_awready),
      .wlast(data_wlast), .wvalid(data_wvalid), .wready(data_wready),
      .bresp(data_bresp), .bvalid(data_bvalid), .bready(data_bready), .araddr(data_araddr),
      .arlen(data_arlen), .arvalid(data_arvalid), .arready(data_arready), .rdata(data_rdata),
      .rresp(data_rresp), .rlast(data_rlast), .rvalid(data_rvalid), .rready(data_rready),
      .ids, .tmr_groups, .dmr_groups, .block_words, .abandon(block_is_written),
      .bus_is_taken(command_access), .access(data_access), .writing(data_writes),
      .group(data_group), .word(data_word), .ends_block(data_ends_block),
      .answered(answered[0]), .answer_is_void, .answer, .transferring, .transfer_id
  );

  slot_bus #(.SLOTS(SLOTS)) bus (
      .clk, .connected,
      .command_access, .command_writes(write), .command_of_memory, .command_group, .command_word,
      .command_data(write_data), .command_starts,
      .data_access, .data_writes, .data_group, .data_word, .data(data_wdata), .data_ends_block,
      .slot_start, .slot_en, .slot_we, .slot_mode, .slot_addr, .slot_wdata,
      .command_reads, .data_reads, .addressed
  );

  voter #(.SLOTS(SLOTS)) votes (
      .clk, .connected, .asker({command_reads, data_reads}), .group(addressed), .slot_rdata,
      .answered, .is_void(answer_is_void), .answer, .blamed
  );

  slot_gates #(.SLOTS(SLOTS)) gates (
      .clk, .resetn, .decouple(decouple | absent), .resets, .clocks,
      .connected, .clock_enable(slot_clock_enable)
  );

  slot_status #(.SLOTS(SLOTS)) status (
      .clk, .resetn, .connected, .slot_start, .slot_ready, .blamed, .errors_read,
      .ready, .irq, .cycles, .errors
  );
endmodule
