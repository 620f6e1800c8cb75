package results

import _ "embed" // for the schema

//go:embed record.schema.json
var jsonSchema string

// JSONSchema returns the JSON Schema that a record fits, whether bench or AFL++'s script wrote it.
func JSONSchema() string { return jsonSchema }
