<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="3.0" modelName="probe" instantiationToken="probe">
  <ModelExchange modelIdentifier="probe" canGetAndSetFMUState="true"/>
  <CoSimulation modelIdentifier="probe" canGetAndSetFMUState="true" canHandleVariableCommunicationStepSize="true"/>
  <UnitDefinitions>
    <Unit name="deg"><BaseUnit rad="1" factor="0.017453292519943295"/></Unit>
    <Unit name="degC"><BaseUnit K="1" offset="273.15"/></Unit>
    <Unit name="s-1"/>
  </UnitDefinitions>
  <TypeDefinitions><Float64Type name="Angle" unit="deg"/></TypeDefinitions>
  <DefaultExperiment stopTime="2" stepSize="0.1"/>
  <ModelVariables>
    <Float64 name="time" valueReference="99" causality="independent"/>
    <Float64 name="u" valueReference="0" causality="input" start="0" declaredType="Angle"/>
    <Float64 name="x" valueReference="1" causality="output" initial="exact" start="1" declaredType="Angle"/>
    <Float64 name="der(x)" valueReference="2" derivative="1"/>
    <Float64 name="lag.a" valueReference="3" causality="parameter" start="1" min="0" unit="s-1"/>
    <Boolean name="follows" valueReference="4" causality="parameter" start="false"/>
    <Float64 name="fail_at" valueReference="5" causality="parameter" start="1e9"/>
    <Int32 name="fail_with" valueReference="6" causality="parameter" start="3"/>
    <Float64 name="stop_at" valueReference="7" causality="parameter" start="1e9"/>
    <Int8 name="n" valueReference="8" causality="input" start="0"/>
    <Int64 name="twice" valueReference="9" causality="output"/>
    <Boolean name="flag" valueReference="10" causality="input" start="false"/>
    <Boolean name="negated" valueReference="11" causality="output"/>
    <Float64 name="heat" valueReference="12" causality="input" start="0" unit="degC"/>
    <Float32 name="reading" valueReference="13" causality="output"/>
    <String name="journal" valueReference="14" causality="parameter"><Start value=""/></String>
    <Float32 name="gains" valueReference="15" causality="parameter" start="2 -1"><Dimension start="2"/></Float32>
    <Float64 name="y" valueReference="17" causality="output" unit="deg"><Dimension start="2"/></Float64>
  </ModelVariables>
  <ModelStructure>
    <Output valueReference="1" dependencies="1"/>
    <Output valueReference="9" dependencies="8"/>
    <Output valueReference="11" dependencies="10"/>
    <Output valueReference="13" dependencies="12"/>
    <Output valueReference="17" dependencies="0"/>
    <ContinuousStateDerivative valueReference="2"/>
  </ModelStructure>
</fmiModelDescription>
