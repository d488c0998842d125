// Visits the inboxes in turn, and moves each whole frame to an outbox or drops it. It never waits
// at one port. Both addresses of every frame that it moves are its own work, and never a kernel's.
module stream_mover #(
    parameter int SLOTS = 4
) (
    input logic clk,
    input logic resetn,

    input logic [SLOTS:0] open,
    input logic [SLOTS-1:0] ends_chain,
    input logic [23:0] patience,  // cycles for which a slot may keep the network waiting
    input logic [95:0] network_addresses,  // of the frame in the network's inbox

    output logic [ 4:0] source,
    input  logic [47:0] source_peer,
    output logic [ 4:0] target,
    input  logic [47:0] target_address,
    output logic        handled,
    output logic [ 2:0] fate,

    input  logic [SLOTS:0] full,
    input  logic [   10:0] source_bytes,
    output logic [SLOTS:0] read,
    output logic [    8:0] read_at,
    input  logic [   31:0] source_word,
    output logic [SLOTS:0] empty,

    input  logic [SLOTS:0] busy,
    output logic [SLOTS:0] write,
    output logic [    8:0] write_at,
    output logic [   31:0] word,
    output logic [SLOTS:0] commit,
    output logic [   10:0] bytes
);
  localparam int SlotBits = $clog2(SLOTS), PortBits = $clog2(SLOTS + 1);
  localparam logic [4:0] Network = 5'(SLOTS);
  localparam logic [10:0] FewestBytes = 11'd14, MostBytes = 11'd1518;
  localparam logic [47:0] KeyBits = 48'hffff_00ff_ffff;  // all but the fourth byte

  localparam logic [2:0] Delivered = 3'd0, Runt = 3'd1, Oversize = 3'd2, Unknown = 3'd3;
  localparam logic [2:0] Closed = 3'd4, WrongKey = 3'd5, Stalled = 3'd6, NoSender = 3'd7;

  localparam logic [1:0] Look = 2'd0, Judge = 2'd1, Move = 2'd2, Leave = 2'd3;
  logic [1:0] state;

  // Whoever on the network last fed each slot, directly or through the slots before it.
  logic [47:0] sender[SLOTS];
  logic [SLOTS-1:0] has_sender;

  logic [47:0] to_address, from_address;  // of the frame in hand
  logic answerable;
  logic routable;

  // The network's outbox goes to the slots in turn, so that none can starve another.
  logic reserved;
  logic [4:0] reserved_for;

  logic [23:0] waited;  // by the frame in the network's inbox
  logic [SLOTS:0] stalled;  // it outlasted our patience, and has not emptied its outbox since

  wire [PortBits-1:0] from = source[PortBits-1:0];
  wire [PortBits-1:0] to = target[PortBits-1:0];
  wire [SlotBits-1:0] from_slot = source[SlotBits-1:0];
  wire [SlotBits-1:0] to_slot = target[SlotBits-1:0];

  assign word = write_at == 9'd0 ? to_address[31:0]
              : write_at == 9'd1 ? {from_address[15:0], to_address[47:32]}
              : write_at == 9'd2 ? from_address[47:16] : source_word;

  task automatic aim_at(input logic [47:0] address);
    to_address <= address;
    target <= {1'b0, address[27:24]};
    routable <= address[31:24] < 8'(SLOTS);
  endtask

  task automatic finish(input logic [2:0] how);
    fate <= how;
    handled <= 1'b1;
    empty[from] <= 1'b1;
    read <= '0;
    write <= '0;
    state <= Leave;
  endtask

  always_ff @(posedge clk) begin
    has_sender <= has_sender & open[SLOTS-1:0];
    stalled <= stalled & busy;

    if (full != '0 || state != Look) begin
      if (full[SLOTS] && waited < patience) waited <= waited + 24'd1;
      if (reserved && !full[reserved_for[PortBits-1:0]]) reserved <= 1'b0;

      case (state)
        Look:
        if (!full[from] || !open[from]) begin
          source <= source == Network ? 5'd0 : source + 5'd1;
        end else begin
          state <= Judge;
          bytes <= source_bytes;
          if (source == Network) begin
            aim_at(network_addresses[47:0]);
            from_address <= network_addresses[95:48];
            answerable <= !network_addresses[48];  // replies must not go to a group
          end else if (ends_chain[from_slot]) begin
            to_address <= sender[from_slot];
            target <= Network;
            routable <= 1'b1;
            from_address <= source_peer;
            answerable <= has_sender[from_slot];
          end else begin
            aim_at(source_peer);
            from_address <= sender[from_slot];
            answerable <= has_sender[from_slot];
          end
        end

        Judge:
        if (bytes < FewestBytes) finish(Runt);
        else if (bytes > MostBytes) finish(Oversize);
        else if (!routable) finish(Unknown);
        else if (!open[from] || !open[to]) finish(Closed);
        else if (target != Network && ((to_address ^ target_address) & KeyBits) != '0)
          finish(WrongKey);
        else if (!answerable) finish(NoSender);
        else if (target == Network && reserved && reserved_for != source) state <= Leave;
        else if (!busy[to]) begin
          state <= Move;
          read[from] <= 1'b1;
          read_at <= '0;
          if (target != Network) begin
            sender[to_slot] <= from_address;
            has_sender[to_slot] <= 1'b1;
          end
        end else if (source == Network && (stalled[to] || waited >= patience)) begin
          // Other tenants' frames are behind this one.
          stalled[to] <= 1'b1;
          finish(Stalled);
        end else begin
          state <= Leave;
          if (target == Network) begin
            reserved <= 1'b1;
            reserved_for <= source;
          end
        end

        Move:
        if (!open[from] || !open[to]) begin
          finish(Closed);
        end else if (write[to] && {write_at, 2'd0} + 11'd4 >= bytes) begin
          commit[to] <= 1'b1;
          finish(Delivered);
        end else begin
          write[to] <= 1'b1;
          write_at <= read_at;
          read_at <= read_at + 9'd1;
        end

        default: begin
          if (empty[SLOTS]) waited <= '0;
          if (handled && reserved_for == source) reserved <= 1'b0;
          handled <= 1'b0;
          empty <= '0;
          commit <= '0;
          source <= source == Network ? 5'd0 : source + 5'd1;
          state <= Look;
        end
      endcase
    end

    if (!resetn) begin
      state <= Look;
      source <= '0;
      handled <= 1'b0;
      read <= '0;
      write <= '0;
      empty <= '0;
      commit <= '0;
      reserved <= 1'b0;
      waited <= '0;
    end
  end
endmodule
