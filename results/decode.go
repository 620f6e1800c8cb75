package results

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// decode turns one JSON object into a record, which keeps it. It uses version 2 of the JSON
// package, which is faster, matches keys exactly and refuses a key that is given twice.
func decode(object []byte) (*Record, error) {
	record := new(Record)
	err := json.Unmarshal(object, record)
	if _, ok := errors.AsType[*json.SemanticError](err); ok {
		// The canonical form spells 16.0 as 16. It also turns a number that overflows into the largest one.
		canonical := jsontext.Value(bytes.Clone(object))
		if canonical.Canonicalize() == nil && !bytes.Contains(canonical, fmt.Append(nil, math.MaxFloat64)) {
			record = new(Record)
			err = json.Unmarshal(canonical, record)
		}
	}
	if schema := schemaOf(object, record, err); schema > Schema {
		return nil, fmt.Errorf("the record has schema %d, but this bench reads up to schema %d; use a newer bench", schema, Schema)
	}
	if err != nil {
		return nil, describeJSONError(err)
	}
	if record.Targets == nil {
		return nil, errors.New(`not a benchmark record: it has no "targets"`)
	}
	for _, modes := range record.Targets {
		maps.DeleteFunc(modes, func(_ string, m *Measurement) bool { return m == nil })
	}
	maps.DeleteFunc(record.Targets, func(_ string, modes map[string]*Measurement) bool { return len(modes) == 0 })
	if err := completeScores(record, object); err != nil {
		return nil, err
	}
	if mhz := record.Hardware.MaxMHz; mhz != nil && *mhz == 0 {
		record.Hardware.MaxMHz = nil
	}
	if record.Schema == 0 {
		adoptAFL(record)
	}
	text := jsontext.Value(object)
	if bytes.IndexByte(text, '\n') >= 0 || bytes.IndexByte(text, '\r') >= 0 {
		err = text.Compact()
	}
	record.Origin.JSON = text
	return record, err
}

// schemaOf finds the schema even where the rest did not decode, as a newer one may not.
func schemaOf(object []byte, record *Record, decodeErr error) int {
	if decodeErr == nil {
		return record.Schema
	}
	var header struct {
		Schema float64 `json:"schema"`
	}
	_ = json.Unmarshal(object, &header) // decodeErr already says what is wrong
	return int(header.Schema)
}

// completeScores refuses a measurement that would read as a number it does not hold.
func completeScores(record *Record, object []byte) error {
	var leaves leafScores
	for target, modes := range record.Targets {
		for mode, m := range modes {
			var err error
			if m.ExecsPerSec == 0 || m.ExecsTotal == 0 {
				err = leaves.fill(m, object, target, mode)
			}
			if err = cmp.Or(err, m.validate()); err != nil {
				return fmt.Errorf("%q %q: %w", target, mode, err)
			}
		}
	}
	return nil
}

func (m *Measurement) validate() error {
	if m.FuzzersUsed < 1 {
		return errors.New("fuzzers_used is missing or under 1")
	}
	if m.ExecsPerSec < 0 || m.ExecsTotal < 0 {
		return errors.New("execs_per_sec or execs_total is negative")
	}
	for i, run := range m.Runs {
		if run.Seconds <= 0 || run.Execs < 0 || math.IsInf(run.Rate(), 0) {
			return fmt.Errorf("run %d has no rate: %d execs in %g seconds", i+1, run.Execs, run.Seconds)
		}
	}
	return nil
}

// describeJSONError speaks of the file's keys, where the library speaks of Go's types.
func describeJSONError(err error) error {
	keyPath := func(pointer jsontext.Pointer) string {
		return strings.ReplaceAll(strings.TrimPrefix(string(pointer), "/"), "/", ".")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return fmt.Errorf("the key %q is given twice", keyPath(syntax.JSONPointer))
		}
		return fmt.Errorf("invalid JSON at byte %d of the record: %w", syntax.ByteOffset+1, syntax.Err)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok || semantic.GoType == nil {
		return err
	}
	want := "an object"
	switch semantic.GoType.Kind() {
	case reflect.Int, reflect.Int64:
		want = "a whole number under 2^63"
	case reflect.Float64:
		want = "a finite number"
	case reflect.String:
		want = "a string"
	case reflect.Bool:
		want = "true or false"
	case reflect.Slice:
		want = "an array"
	}
	return fmt.Errorf("%q must be %s", keyPath(semantic.JSONPointer), want)
}
