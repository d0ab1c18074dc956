package turn

// Observer hears what turns have done.
type Observer interface{}
