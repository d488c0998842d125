// Entries that are appended until it is full, and read by index a cycle later.
module capture_memory #(
    parameter int WIDTH = 32,
    parameter int DEPTH = 1024  // a power of two
) (
    input logic clk,

    input  logic             clear,
    input  logic             append,
    input  logic [WIDTH-1:0] entry,
    output logic             is_full,
    output logic [     31:0] last_index,  // all ones while it is empty

    input  logic                     read,
    input  logic [$clog2(DEPTH)-1:0] index,
    output logic [        WIDTH-1:0] read_entry
);
  localparam int INDEX_BITS = $clog2(DEPTH);

  logic [WIDTH-1:0] entries[DEPTH];
  logic [INDEX_BITS:0] count;

  assign is_full = count[INDEX_BITS];
  assign last_index = 32'(count) - 1;

  always_ff @(posedge clk) begin
    if (clear) begin
      count <= '0;
    end else if (append && !is_full) begin
      entries[count[INDEX_BITS-1:0]] <= entry;
      count <= count + 1;
    end
    if (read) read_entry <= entries[index];
  end
endmodule
