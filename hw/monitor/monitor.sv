// Captures the changes of probes and AXI bits, and samples of power, against one count of cycles.
// Its registers and records are those of the monitor IP that goes with ARTICo³.
//
// By byte: registers at 0, power at 0x40000, and events, of four words each, at 0x80000.
module monitor #(
    parameter int POWER_SAMPLES = 65536,
    parameter int EVENTS = 16384
) (
    input  logic clk,
    input  logic resetn,
    output logic irq,

    // A read's word comes a cycle after its request, if `address` stays.
    input  logic        request,
    input  logic        write,
    input  logic [17:0] address,     // of a word
    input  logic [31:0] write_data,
    output logic [31:0] read_data,

    input logic [31:0] probes,
    input logic [31:0] axi_bits,

    input  logic        power_valid,
    input  logic        power_rejected,  // a conversion that failed, which is only counted
    input  logic [11:0] power_sample,
    output logic        power_vref_5v
);
  localparam logic [1:0] IDLE = 0, CAPTURING = 1, DONE = 2;
  localparam logic [17:0] CONTROL = 0, ELAPSED = 1, POWER = 2, TRACES = 3;
  localparam int VREF_2V5 = 0, VREF_5V = 1, START = 2, STOP = 3, AXI_TRIGGER = 5;

  logic [1:0] state;
  logic axi_trigger_is_on, is_first;
  logic [31:0] axi_pattern, probe_mask, elapsed;
  logic [28:0] rejected;

  // A cycle late, so that a capture's first record shows what triggered it. `recorded` is 0 until
  // then, which makes that record hold levels and the later ones toggles.
  logic [63:0] levels, recorded;

  logic power_is_full, events_are_full;
  logic [31:0] last_power, last_event;
  logic [11:0] power_entry;
  logic [95:0] event_entry;

  wire commands = request && write && address == CONTROL;
  wire stops = commands && write_data[STOP];
  wire is_triggered = (probes & probe_mask) != 0 || (axi_trigger_is_on && axi_bits == axi_pattern);
  wire begins = state == IDLE && (is_triggered || (commands && write_data[START]));
  wire is_capturing = state == CAPTURING;

  capture_memory #(.WIDTH(12), .DEPTH(POWER_SAMPLES)) power (
      .clk, .clear(!resetn || begins), .append(is_capturing && power_valid), .entry(power_sample),
      .is_full(power_is_full), .last_index(last_power),
      .read(request), .index(address[0+:$clog2(POWER_SAMPLES)]), .read_entry(power_entry)
  );

  capture_memory #(.WIDTH(96), .DEPTH(EVENTS)) events (
      .clk, .clear(!resetn || begins), .append(is_capturing && (is_first || levels != recorded)),
      .entry({elapsed, levels ^ recorded}), .is_full(events_are_full), .last_index(last_event),
      .read(request), .index(address[2+:$clog2(EVENTS)]), .read_entry(event_entry)
  );

  always_ff @(posedge clk) begin
    irq    <= 1'b0;
    levels <= {axi_bits, probes};
    if (begins) begin
      state    <= CAPTURING;
      is_first <= 1'b1;
      recorded <= '0;
      elapsed  <= '0;
      rejected <= '0;
    end else if (is_capturing) begin
      is_first <= 1'b0;
      recorded <= levels;
      elapsed  <= elapsed + 1;
      if (power_rejected) rejected <= rejected + 1;
      if (stops || power_is_full || events_are_full) begin
        state <= DONE;
        irq   <= 1'b1;
      end
    end else if (stops) begin
      state <= IDLE;
    end

    if (commands) begin
      axi_trigger_is_on <= write_data[AXI_TRIGGER];
      if (write_data[VREF_2V5] || write_data[VREF_5V]) power_vref_5v <= write_data[VREF_5V];
    end
    if (request && write && address == POWER) axi_pattern <= write_data;
    if (request && write && address == TRACES) probe_mask <= write_data;

    if (!resetn) begin
      state             <= IDLE;
      elapsed           <= '0;
      rejected          <= '0;
      axi_trigger_is_on <= 1'b0;
      axi_pattern       <= '0;
      probe_mask        <= '0;
      power_vref_5v     <= 1'b0;
    end
  end

  always_comb begin
    if (address[17]) begin
      case (address[1:0])
        0: read_data = event_entry[95:64];
        1: read_data = '0;
        2: read_data = event_entry[63:32];
        3: read_data = event_entry[31:0];
      endcase
    end else if (address[16]) begin
      read_data = {20'd0, power_entry};
    end else begin
      case (address)
        CONTROL: read_data = {rejected, axi_trigger_is_on, state == DONE, state != IDLE};
        ELAPSED: read_data = elapsed;
        POWER: read_data = last_power;
        TRACES: read_data = last_event;
        default: read_data = '0;
      endcase
    end
  end
endmodule
