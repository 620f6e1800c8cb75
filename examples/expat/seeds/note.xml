<!DOCTYPE note [<!ENTITY who "fuzzer">]>
<note>Hello, &who;! <![CDATA[<raw>]]><!-- end --></note>
