-- What GHDL 2.0 writes wrongly as Verilog. A word's address chooses the operation.
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;
library unisim;
use unisim.vcomponents.all;

entity table is
  port (edge : in unsigned(3 downto 0); input : in signed(31 downto 0);
        output : out signed(31 downto 0));
end;

architecture behaviour of table is
  signal wire : signed(63 downto 0);
  signal small : std_logic;
  signal large : signed(63 downto 0);
begin
  with to_integer(edge) select wire <= input & input when 0, x"0000000700000005" when others;
  with to_integer(edge) select small <= '0' when 8, '1' when others;
  with to_integer(edge) select large <= wire when 7, (others => '0') when others;
  with to_integer(edge) select output <=
    shift_right(input, 2) when 0,
    input / 3 when 1,
    input rem 5 when 2,
    input mod 5 when 3,
    input mod (-5) when 4,
    abs input when 5,
    maximum(input, to_signed(-7, 32)) when 6,
    large(63 downto 32) when 7,
    (0 => small, others => '0') when 8 | 9,
    input + large(31 downto 0) when others;
end;

library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;

entity Operators is
  port (
    clk, reset, start : in std_logic;
    ready, bram_1_we : out std_logic;
    bram_0_addr, bram_1_addr : out unsigned(15 downto 0);
    bram_0_dout : in signed(31 downto 0);
    bram_1_din : out signed(31 downto 0));
end;

architecture behaviour of Operators is
  type state_t is (idle, reading, writing);
  signal state : state_t;
  signal reg : unsigned(15 downto 0);
begin
  ready <= '1' when state = idle else '0';
  bram_1_we <= '1' when state = writing else '0';
  bram_0_addr <= reg;
  bram_1_addr <= reg;
  unit : entity work.table port map (reg(3 downto 0), bram_0_dout, bram_1_din);

  process (clk)
  begin
    if rising_edge(clk) then
      case state is
        when idle =>
          reg <= (others => '0');
          if start = '1' then state <= reading; end if;
        when reading =>
          state <= writing;
        when others =>
          reg <= reg + 1;
          if reg = 127 then state <= idle; else state <= reading; end if;
      end case;
      if reset = '0' then state <= idle; end if;
    end if;
  end process;
end;
