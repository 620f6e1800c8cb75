package builtin

import (
	"encoding/json"
	"errors"

	"execbench/target"
)

// decodeJSON's first check is the scan for syntax that precedes all decoding.
func decodeJSON(data []byte) {
	var value any
	err := json.Unmarshal(data, &value)
	if _, malformed := errors.AsType[*json.SyntaxError](err); !malformed {
		target.Event(AcceptedEvent)
	}
}

// jsonSeeds are mostly strings, where many mutations leave the syntax whole.
func jsonSeeds() [][]byte {
	return [][]byte{
		[]byte(`{"name":"persistent fork server","tags":["coverage guided","shared memory"],"stable":true,"parent":null}`),
		[]byte(`[{"description":"executions in one second","value":277000.5},{"description":"smallest difference","value":-1.5e-3}]`),
		[]byte(`{"message":{"greeting":"tab\tseparated \u00e9l\u00e8ve and \"quoted\" words","language":{"region":"somewhere else"}}}`),
		[]byte(`["deterministic stages",["flip single bits",["add small numbers",["try interesting values",1024]]]]`),
	}
}
