package argschema

import (
	"encoding/json"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestTheSchemaTakesWhatDecodes(t *testing.T) {
	type args struct {
		Hosts []*netip.Addr
		When  time.Time
		Raw   json.RawMessage
		Data  []byte
	}
	schema, err := For(reflect.TypeFor[args]())
	if err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	call := []byte(`{"Hosts":["192.0.2.1"],"When":"2027-01-31T00:00:00Z","Raw":{"a":1},"Data":"aGk="}`)
	var untyped any
	for _, target := range []any{&untyped, &args{}} {
		if err := json.Unmarshal(call, target); err != nil {
			t.Fatal(err)
		}
	}
	if err := resolved.Validate(untyped); err != nil {
		t.Error(err)
	}
}

func TestATypeThatTheSchemaWouldMisdescribeIsRefused(t *testing.T) {
	type Quoted struct {
		Count int `json:"count,string"`
	}
	type named struct {
		Quoted `json:"quoted"`
	}
	type tree struct{ Children []tree }
	for want, args := range map[string]reflect.Type{
		"Count has the option string": reflect.TypeFor[struct{ List []Quoted }](),
		"embedded field Quoted":       reflect.TypeFor[named](),
		"use json.RawMessage":         reflect.TypeFor[struct{ Raw *json.RawMessage }](),
		"cycle":                       reflect.TypeFor[tree](),
	} {
		_, err := For(args)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}
