package store

import (
	"slices"
	"sync"
)

// Topics is the part of a [Bus] that lies within one process. Its zero value is ready.
type Topics struct {
	mu        sync.Mutex
	receivers map[string][]*func(string)
}

// Subscribe implements [Bus].
func (t *Topics) Subscribe(topic string, receive func(payload string)) (cancel func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.receivers == nil {
		t.receivers = map[string][]*func(string){}
	}
	t.receivers[topic] = append(t.receivers[topic], &receive)
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.receivers[topic] = slices.DeleteFunc(t.receivers[topic], func(r *func(string)) bool { return r == &receive })
		if len(t.receivers[topic]) == 0 {
			delete(t.receivers, topic)
		}
	}
}

// Deliver calls the receivers of a topic. They must not use t.
func (t *Topics) Deliver(topic, payload string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, receive := range t.receivers[topic] {
		(*receive)(payload)
	}
}
