// The connectors that importFMU uses, so that the Modelica Standard Library need not be installed.
package Modelica
  package Blocks
    package Interfaces
      connector RealInput = input Real;
      connector RealOutput = output Real;
      connector IntegerInput = input Integer;
      connector IntegerOutput = output Integer;
      connector BooleanInput = input Boolean;
      connector BooleanOutput = output Boolean;
    end Interfaces;
  end Blocks;
end Modelica;
