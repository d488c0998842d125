// A chain of dependent integer steps, one in each cycle, for as long as the caller chooses.
//
// cotenant kernel: spin(in u32 rounds, out u64 result)
// cotenant reset: high
module spin (
    input  wire clk,
    input  wire reset,
    input  wire start,
    output wire ready,

    input wire [31:0] rounds_dout,

    output wire        result_we,
    output wire        result_addr,
    output wire [31:0] result_din
);
  localparam logic [31:0] MaxRounds = 32'd1 << 25;
  localparam logic [2:0] Idle = 0, Load = 1, Spin = 2, WriteLow = 3, WriteHigh = 4;

  logic [ 2:0] phase;
  logic [25:0] left;
  logic [63:0] state;

  always_ff @(posedge clk) begin
    case (phase)
      Idle: if (start) phase <= Load;
      Load: begin
        left  <= 26'(rounds_dout < MaxRounds ? rounds_dout : MaxRounds);
        state <= 64'd1;
        phase <= Spin;
      end
      Spin: begin
        if (left == 0) phase <= WriteLow;
        else state <= (state ^ (state >> 32)) * 64'h9e3779b97f4a7c15;
        left <= left - 26'd1;
      end
      WriteLow: phase <= WriteHigh;
      default: phase <= Idle;
    endcase
    if (reset) phase <= Idle;
  end

  assign ready = phase == Idle;
  assign result_we = phase == WriteLow || phase == WriteHigh;
  assign result_addr = phase == WriteHigh;
  assign result_din = result_addr ? state[63:32] : state[31:0];
endmodule
