package results_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"execbench/results"
	"execbench/results/curate"
	"execbench/results/internal/fixture"
)

// The frozen file holds real runs of both engines, most of them on a busy machine.
// It stands for the files that users have: if this test fails, change the code.
func TestFrozenSchema1FileIsReadWhole(t *testing.T) {
	const path, frozen = "testdata/schema1.jsonl", "9895c019b5fa931efd1f9b2fb5b1b3f1f0a7eb9bced947d54b6e3b6afd926f18"
	if sum := fmt.Sprintf("%x", sha256.Sum256([]byte(fixture.ReadFile(t, path)))); sum != frozen {
		t.Fatalf("%s has been edited", path)
	}
	records, err := results.Load(nil, path)
	if err != nil || len(records) != 8 {
		t.Fatal(len(records), err)
	}
	for _, record := range records {
		origin := record.Origin
		record.Origin = results.Origin{} // so that Line writes only what was understood
		var stored, understood any
		if json.Unmarshal(origin.JSON, &stored) != nil || json.Unmarshal([]byte(fixture.Line(t, record)), &understood) != nil {
			t.Fatalf("%s is not JSON", origin)
		}
		expectWithin(t, origin.String()+" ", stored, understood)
	}
	if _, err := curate.Check(nil, path, func(fault curate.Fault) { t.Error(fault) }); err != nil {
		t.Error(err)
	}
}

// expectWithin allows understood to have more keys than stored, as a later release may.
func expectWithin(t *testing.T, path string, stored, understood any) {
	switch stored := stored.(type) {
	case map[string]any:
		object, _ := understood.(map[string]any)
		for key, value := range stored {
			expectWithin(t, path+"."+key, value, object[key])
		}
	case []any:
		array, _ := understood.([]any)
		if len(array) != len(stored) {
			t.Fatalf("%s has %d elements, want %d", path, len(array), len(stored))
		}
		for i, value := range stored {
			expectWithin(t, fmt.Sprintf("%s[%d]", path, i), value, array[i])
		}
	default:
		if stored != understood {
			t.Errorf("%s reads as %v, want %v", path, understood, stored)
		}
	}
}

func TestSchemaNamesEveryKeyOfTheRecord(t *testing.T) {
	var visit func(reflect.Type)
	visit = func(typ reflect.Type) {
		switch typ.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			visit(typ.Elem())
		case reflect.Struct:
			for field := range typ.Fields() {
				key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				if key == "-" {
					continue
				}
				if !strings.Contains(results.JSONSchema(), fmt.Sprintf("%q: {", key)) {
					t.Errorf("record.schema.json lacks %q of %s", key, typ)
				}
				visit(field.Type)
			}
		}
	}
	visit(reflect.TypeFor[results.Record]())
}
