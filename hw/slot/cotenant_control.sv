// Starts a slot's kernel, reports its end, and keeps `values` and the hold register.
module cotenant_control #(
    parameter int REGISTERS = 0
) (
    input wire clk,
    input wire resetn,

    input  wire         start,
    output logic        ready,  // 0 after a reset, and from a start to the kernel's end
    input  wire         en,
    input  wire         we,
    input  wire         mode,
    input  wire  [15:0] addr,
    input  wire  [31:0] wdata,
    output logic [31:0] rdata,  // 0 where a bank or a kernel's register answers

    output logic        kernel_start,
    input  wire         kernel_ready,
    output logic [31:0] values
);
  localparam logic [15:0] HoldRegister = 16'h3FF;
  localparam logic [31:0] NoSuchRegister = REGISTERS == 0 ? 32'hDEADBEEF : 32'd0;

  logic held;
  logic running;

  // The kernel's `ready` may linger from the run before. It counts once it has been seen low, or
  // once this has run out, for a kernel so short that it never falls.
  logic [3:0] patience;

  wire starts = start && !held;

  always_ff @(posedge clk) begin
    // A cycle late, so that the block's last word is in its bank and in `values`.
    kernel_start <= starts;

    if (starts || kernel_start) begin
      ready <= 1'b0;
      running <= 1'b1;
      patience <= 4'hF;
    end else if (running) begin
      if (!kernel_ready) patience <= 4'd0;
      else if (patience != 4'd0) patience <= patience - 4'd1;
      else {ready, running} <= 2'b10;
    end

    rdata <= 32'd0;
    if (en && mode) begin
      if (!we) values <= 32'd0;
      else if (!held) values <= values + 32'd1;
    end else if (en && addr == HoldRegister) begin
      if (we) held <= wdata[0];
      // So that the driver can bring back a state that it saved.
      if (we && !wdata[0]) values <= wdata >> 1;
      rdata <= {31'd0, held};
    end else if (en) begin
      rdata <= NoSuchRegister;
    end

    if (!resetn) begin
      {kernel_start, ready, running, held} <= 4'd0;
      values <= 32'd0;
    end
  end
endmodule
