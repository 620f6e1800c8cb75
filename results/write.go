package results

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"

	"execbench/results/internal/filelock"
	"execbench/results/internal/jsonl"
)

// Append adds the record to the file at path, which it creates if need be. It is safe
// beside other processes and after any damage, and the record is on disk when it returns.
func Append(path string, record *Record) error {
	line, err := record.Line()
	if err != nil {
		return err
	}
	unlock, err := filelock.Lock(path)
	if err != nil {
		return err
	}
	defer unlock()
	return jsonl.Append(path, line)
}

// Line returns the record as one line of JSON, with its newline. A record that was read
// keeps its bytes; if it has been changed since, it still keeps the keys unknown to bench.
func (r *Record) Line() ([]byte, error) {
	line, err := r.encode()
	if err == nil && r.Origin.JSON != nil {
		line, err = applyChanges(r.Origin.JSON, line)
	}
	if err == nil && len(line) > jsonl.MaxSize {
		err = jsonl.ErrTooLarge
	}
	if err != nil {
		return nil, fmt.Errorf("cannot encode the record: %w", err)
	}
	return line, nil
}

// encode writes the known keys. No warnings is [], not null, so that jq can iterate over them.
func (r *Record) encode() ([]byte, error) {
	record := *r
	record.Targets = map[string]map[string]*Measurement{}
	for _, score := range r.Scores() {
		m := *score.Measurement
		if m.Warnings == nil {
			m.Warnings = []Warning{}
		}
		if record.Targets[score.Series.Target] == nil {
			record.Targets[score.Series.Target] = map[string]*Measurement{}
		}
		record.Targets[score.Series.Target][score.Mode] = &m
	}
	return marshalLine(record)
}

func marshalLine(value any) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return line.Bytes(), err
}

// applyChanges carries into original whatever differs between its known keys and current.
func applyChanges(original, current []byte) ([]byte, error) {
	asRead, err := decode(bytes.Clone(original))
	if err != nil {
		return nil, err
	}
	base, err := asRead.encode()
	if err != nil {
		return nil, err
	}
	if bytes.Equal(base, current) {
		return append(asRead.Origin.JSON, '\n'), nil
	}
	var trees [3]any
	for i, text := range [][]byte{original, base, current} {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&trees[i]); err != nil {
			return nil, err
		}
	}
	return marshalLine(patch(trees[0], trees[1], trees[2]))
}

func patch(original, base, current any) any {
	if reflect.DeepEqual(base, current) {
		return original
	}
	patched, ok1 := original.(map[string]any)
	before, ok2 := base.(map[string]any)
	after, ok3 := current.(map[string]any)
	if !ok1 || !ok2 || !ok3 {
		return current
	}
	for key := range before {
		if _, kept := after[key]; !kept {
			delete(patched, key)
		}
	}
	for key, value := range after {
		if !reflect.DeepEqual(before[key], value) {
			patched[key] = patch(patched[key], before[key], value)
		}
	}
	return patched
}
