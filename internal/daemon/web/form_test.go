package web

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/gridrig/gridrig/internal/core/grid"
)

func TestTheFormCarriesEveryAttributeOfAJob(t *testing.T) {
	var want grid.JobSpec
	for n, field := range reflect.VisibleFields(reflect.TypeOf(want)) {
		if value := reflect.ValueOf(&want).Elem().FieldByIndex(field.Index); value.Kind() == reflect.String {
			value.SetString(field.Name)
		} else if !field.Anonymous {
			value.Set(reflect.ValueOf(n + 1).Convert(field.Type))
		}
	}
	want.Index = 0 // the LGM assigns it
	text, err := json.Marshal(formOf(&want))
	var form jobForm
	if err != nil || json.Unmarshal(text, &form) != nil {
		t.Fatalf("%s: %v", text, err)
	}
	if got := form.spec(); got != want {
		t.Errorf("%+v was submitted as %+v", want, got)
	}

	api, err := openapi3.NewLoader().LoadFromFile("openapi.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[jobForm]()) {
		for _, schema := range []string{"Submission", "Job"} {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && api.Components.Schemas[schema].Value.Properties[name] == nil {
				t.Errorf("openapi.yaml's %s has no %s", schema, name)
			}
		}
	}
}
