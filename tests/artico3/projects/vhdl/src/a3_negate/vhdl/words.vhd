library ieee;
use ieee.std_logic_1164.all;

package words is
  subtype word is std_logic_vector(31 downto 0);
end package;
