package shell

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/spool-bot/spool/core/chat"
)

// flakyFetcher fails with each of its errors in turn, and then gives the file.
type flakyFetcher struct {
	Platform
	errs []error
}

func (f *flakyFetcher) Fetch(context.Context, chat.Address, chat.Attachment, int64) ([]byte, error) {
	if len(f.errs) == 0 {
		return []byte("file"), nil
	}
	err := f.errs[0]
	f.errs = f.errs[1:]
	return nil, err
}

type refusedFetch struct{ unclassified }

func (refusedFetch) Permanent() bool { return true }

func TestAFetchIsTriedAgainOnlyIfItMayPass(t *testing.T) {
	reset := errors.New("connection reset")
	for name, c := range map[string]struct {
		errs []error
		want string
	}{
		"passes":    {[]error{reset, reset}, "file"},
		"stays":     {[]error{reset, reset, reset}, ""},
		"too large": {[]error{chat.ErrTooLarge}, ""},
		"refused":   {[]error{refusedFetch{unclassified{reset}}}, ""},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := &Shell{o: Options{Platform: &flakyFetcher{errs: c.errs}}, connection: &connection{loggedIn: make(chan struct{})}}
			close(s.loggedIn)
			if data, err := s.Fetch(t.Context(), chat.Address{}, chat.Attachment{}, 10); string(data) != c.want || (err == nil) != (c.want != "") {
				t.Errorf("%s: got %q, %v", name, data, err)
			}
		})
	}
}
