package schema

import (
	"errors"
	"strconv"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// checkAnswer is [Schema.Check] for a value in which null may stand for a property that is left out,
// as a provider's strict mode has models write every property. It removes those nulls, in place.
func (s *Schema) checkAnswer(value any) error {
	problem := s.Check(value)
	compiled, err := s.compiled()
	if problem == nil || err != nil {
		return problem
	}
	if broken, ok := errors.AsType[*jsonschema.ValidationError](compiled.Validate(value)); ok {
		dropRefusedNulls(value, broken)
	}
	return s.Check(value)
}

// dropRefusedNulls removes each property of a value that is null where an error, or one of its causes, points.
func dropRefusedNulls(value any, broken *jsonschema.ValidationError) {
	for _, cause := range broken.Causes {
		dropRefusedNulls(value, cause)
	}
	for i, step := range broken.InstanceLocation {
		switch container := value.(type) {
		case []any:
			index, _ := strconv.Atoi(step) // The validator has found it in this list.
			value = container[index]
		case map[string]any:
			value = container[step]
			if value == nil && i == len(broken.InstanceLocation)-1 {
				delete(container, step)
			}
		}
	}
}
