<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="2.0" modelName="probe" guid="probe">
  <ModelExchange modelIdentifier="probe" canGetAndSetFMUstate="true"/>
  <CoSimulation modelIdentifier="probe" canGetAndSetFMUstate="true" canHandleVariableCommunicationStepSize="true"/>
  <UnitDefinitions>
    <Unit name="deg"><BaseUnit rad="1" factor="0.017453292519943295"/></Unit>
    <Unit name="degC"><BaseUnit K="1" offset="273.15"/></Unit>
    <Unit name="s-1"/>
  </UnitDefinitions>
  <ModelVariables>
    <ScalarVariable name="u" valueReference="0" causality="input"><Real start="0" unit="deg"/></ScalarVariable>
    <ScalarVariable name="x" valueReference="1" causality="output" initial="exact"><Real start="1" unit="deg"/></ScalarVariable>
    <ScalarVariable name="der(x)" valueReference="2"><Real derivative="2"/></ScalarVariable>
    <ScalarVariable name="lag.a" valueReference="3" causality="parameter" variability="fixed"><Real start="1" min="0" unit="s-1"/></ScalarVariable>
    <ScalarVariable name="follows" valueReference="4" causality="parameter" variability="fixed"><Boolean start="false"/></ScalarVariable>
    <ScalarVariable name="fail_at" valueReference="5" causality="parameter" variability="fixed"><Real start="1e9"/></ScalarVariable>
    <ScalarVariable name="fail_with" valueReference="6" causality="parameter" variability="fixed"><Integer start="3"/></ScalarVariable>
    <ScalarVariable name="stop_at" valueReference="7" causality="parameter" variability="fixed"><Real start="1e9"/></ScalarVariable>
    <ScalarVariable name="n" valueReference="8" causality="input" variability="discrete"><Integer start="0"/></ScalarVariable>
    <ScalarVariable name="twice" valueReference="9" causality="output" variability="discrete"><Integer/></ScalarVariable>
    <ScalarVariable name="flag" valueReference="10" causality="input" variability="discrete"><Boolean start="false"/></ScalarVariable>
    <ScalarVariable name="negated" valueReference="11" causality="output" variability="discrete"><Boolean/></ScalarVariable>
    <ScalarVariable name="heat" valueReference="12" causality="input"><Real start="0" unit="degC"/></ScalarVariable>
    <ScalarVariable name="reading" valueReference="13" causality="output"><Real/></ScalarVariable>
    <ScalarVariable name="journal" valueReference="14" causality="parameter" variability="fixed"><String start=""/></ScalarVariable>
    <ScalarVariable name="y[1]" valueReference="17" causality="output"><Real unit="deg"/></ScalarVariable>
  </ModelVariables>
  <ModelStructure>
    <Outputs>
      <Unknown index="2" dependencies="2"/>
      <Unknown index="10" dependencies="9"/>
      <Unknown index="12" dependencies="11"/>
      <Unknown index="14" dependencies="13"/>
      <Unknown index="16"/>
    </Outputs>
    <Derivatives><Unknown index="3"/></Derivatives>
  </ModelStructure>
</fmiModelDescription>
