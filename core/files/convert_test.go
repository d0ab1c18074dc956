package files

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyDocumentsWaitWhileTheConvertersAreBusy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var d Decoder
		for range maxConverting {
			if _, err := d.convert(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		for data, want := range map[string]error{"words": nil, "%PDF-1.4": context.DeadlineExceeded, "<html>words": context.DeadlineExceeded} {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			if _, err := d.Text(ctx, Describe("a.html", []byte(data)), []byte(data)); !errors.Is(err, want) {
				t.Errorf("%q: got %v, want %v", data, err, want)
			}
			cancel()
		}
	})
}
