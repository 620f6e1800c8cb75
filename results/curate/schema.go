package curate

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"execbench/results"
)

type recordSchema struct{ *jsonschema.Resolved }

func loadSchema() (recordSchema, error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(results.JSONSchema()), &schema); err != nil {
		return recordSchema{}, err
	}
	resolved, err := schema.Resolve(nil)
	return recordSchema{resolved}, err
}

// faults gives the first way in which the record, as it stands in its file, breaks the schema.
func (s recordSchema) faults(record *results.Record) []string {
	var value any
	err := json.Unmarshal(record.Origin.JSON, &value)
	if err == nil {
		err = s.Validate(value)
	}
	if err == nil {
		return nil
	}
	// The library wraps the cause once for each schema on the way to it; the last names the key.
	where := "the record"
	for cause := errors.Unwrap(err); cause != nil; err, cause = cause, errors.Unwrap(cause) {
		pointer, _, _ := strings.Cut(err.Error(), ": ")
		if at := strings.LastIndex(pointer, "/properties/"); at >= 0 {
			where, _, _ = strings.Cut(pointer[at+len("/properties/"):], "/")
		}
	}
	return []string{fmt.Sprintf("%s does not fit the schema: %v", where, err)}
}
