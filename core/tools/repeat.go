package tools

// mustNotRepeat reports whether the tool is a side effect that a model may not make twice by accident.
// An idempotent one is too, because a new call has a new idempotency key.
func (t *Tool) mustNotRepeat() bool { return t.Effect.changes() && !t.Repeatable }
