package workspace

import (
	"fmt"
	"sync"
)

// keptOutput is how many bytes are kept of each end of a command's output.
const keptOutput = 16 << 10

// output is the start and the end of what a command has written. It is safe for concurrent use.
type output struct {
	mu         sync.Mutex
	head, tail []byte
	total      int64
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.total += int64(len(p))
	n := min(len(p), keptOutput-len(o.head))
	o.head = append(o.head, p[:n]...)
	o.tail = append(o.tail, p[max(n, len(p)-keptOutput):]...)
	o.tail = o.tail[:copy(o.tail, o.tail[max(0, len(o.tail)-keptOutput):])]
	return len(p), nil
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if lost := o.total - int64(len(o.head)+len(o.tail)); lost > 0 {
		return fmt.Sprintf("%s\n[%d bytes are left out.]\n%s", o.head, lost, o.tail)
	}
	return string(o.head) + string(o.tail)
}
