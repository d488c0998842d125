// The switch's registers: which slots are connected, under what addresses, and the counters.
// docs/streams.md has the map. An address has its first byte lowest, as on the streams.
module stream_routes #(
    parameter int SLOTS = 4
) (
    input logic clk,
    input logic resetn,

    input  logic        reg_en,
    input  logic        reg_we,
    input  logic [ 9:0] reg_addr,
    input  logic [31:0] reg_wdata,
    output logic [31:0] reg_rdata,

    input  logic [SLOTS-1:0] isolate,
    output logic [SLOTS-1:0] connected,
    output logic [SLOTS-1:0] ends_chain,  // its frames go back to the sender on the network
    output logic [     23:0] patience,

    input  logic [ 4:0] source,
    output logic [47:0] source_peer,    // its next hop; or, at a chain's end, whom replies are from
    input  logic [ 4:0] target,
    output logic [47:0] target_address,

    // What became of a frame from `source` for `target`.
    input logic       handled,
    input logic [2:0] fate
);
  localparam int Bits = $clog2(SLOTS);
  localparam logic [4:0] Network = 5'(SLOTS);
  localparam logic [2:0] Delivered = 3'd0, Stalled = 3'd6;

  logic [47:0] address[SLOTS];
  logic [47:0] peer[SLOTS];
  logic [31:0] entered[SLOTS];
  logic [31:0] emitted[SLOTS];
  logic [31:0] dropped[SLOTS];
  logic [31:0] fates[8];

  // A kernel may keep any part of any frame, so a slot connects only once for each load.
  logic [SLOTS-1:0] fresh;

  wire [Bits-1:0] from = source[Bits-1:0];
  wire [Bits-1:0] to = target[Bits-1:0];
  wire [Bits-1:0] slot = reg_addr[4+:Bits];
  wire names_slot = reg_addr[9:8] == 2'd1 && {1'b0, reg_addr[7:4]} < Network;

  assign source_peer = peer[from];
  assign target_address = address[to];

  always_ff @(posedge clk) begin
    if (handled) begin
      fates[fate] <= fates[fate] + 32'd1;
      if (fate == Delivered) begin
        if (source != Network) emitted[from] <= emitted[from] + 32'd1;
        if (target != Network) entered[to] <= entered[to] + 32'd1;
      end else if (fate == Stalled) begin
        dropped[to] <= dropped[to] + 32'd1;
      end else if (source != Network) begin
        dropped[from] <= dropped[from] + 32'd1;
      end
    end

    connected <= connected & ~isolate;
    fresh <= fresh | isolate;

    if (reg_en && reg_we) begin
      if (reg_addr == 10'd1) patience <= reg_wdata[23:0];
      if (names_slot) begin
        case (reg_addr[3:0])
          4'd0:
          if (!reg_wdata[0]) begin
            connected[slot] <= 1'b0;
          end else if (fresh[slot] && !isolate[slot]) begin
            connected[slot] <= 1'b1;
            ends_chain[slot] <= reg_wdata[1];
            fresh[slot] <= 1'b0;
            entered[slot] <= '0;
            emitted[slot] <= '0;
            dropped[slot] <= '0;
          end
          4'd1: address[slot][31:0] <= reg_wdata;
          4'd2: address[slot][47:32] <= reg_wdata[15:0];
          4'd3: peer[slot][31:0] <= reg_wdata;
          4'd4: peer[slot][47:32] <= reg_wdata[15:0];
          default: ;
        endcase
      end
    end else if (reg_en) begin
      reg_rdata <= '0;  // addresses hold keys, so they cannot be read back
      if (reg_addr == 10'd0) reg_rdata <= {16'h5357, 16'(SLOTS)};
      if (reg_addr == 10'd1) reg_rdata <= {8'd0, patience};
      if (reg_addr[9:3] == 7'd1) reg_rdata <= fates[reg_addr[2:0]];
      if (names_slot) begin
        case (reg_addr[3:0])
          4'd0: reg_rdata <= {29'd0, fresh[slot], ends_chain[slot], connected[slot]};
          4'd5: reg_rdata <= entered[slot];
          4'd6: reg_rdata <= emitted[slot];
          4'd7: reg_rdata <= dropped[slot];
          default: ;
        endcase
      end
    end

    if (!resetn) begin
      connected <= '0;
      ends_chain <= '0;
      fresh <= '0;
      patience <= 24'd32768;
      reg_rdata <= '0;
      for (int i = 0; i < 8; i++) fates[i] <= '0;
    end
  end
endmodule
