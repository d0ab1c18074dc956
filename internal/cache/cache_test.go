package cache

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheLeastRecentlyUsedEntryMakesRoom(t *testing.T) {
	c := New[string, int](2, 0)
	c.Put("a", 1)
	c.Put("b", 2)
	c.Get("a")
	c.Put("c", 3)
	for key, want := range map[string]bool{"a": true, "b": false, "c": true} {
		if _, found := c.Get(key); found != want {
			t.Errorf("%s: found is %v, want %v", key, found, want)
		}
	}
}

func TestEntriesExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New[string, int](10, time.Minute)
		c.Put("usual", 1)
		c.PutFor("longer", 2, time.Hour)
		time.Sleep(time.Minute)
		if value, found := c.Get("usual"); found || value != 0 {
			t.Errorf("an expired entry gave %d, %v", value, found)
		}
		if value, _ := c.Take("longer"); value != 2 {
			t.Errorf("an entry with its own lifetime gave %d", value)
		}
		if _, found := c.Get("longer"); found {
			t.Error("an entry that was taken is still there")
		}
	})
}

func TestLoadsOfOneKeyShareAFetch(t *testing.T) {
	errDown := errors.New("down")
	for _, test := range []struct {
		name               string
		firstErr, wantErr  error
		wantValue, wantGet int
	}{
		{"its value is shared and cached", nil, nil, 1, 1},
		{"its error is shared and not cached", errDown, errDown, 1, 0},
		{"its cancellation is not shared", context.Canceled, nil, 2, 2},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := New[string, int](10, 0)
				go func() {
					_, _ = c.Load("a", func() (int, error) {
						time.Sleep(time.Second)
						return 1, test.firstErr
					})
				}()
				synctest.Wait()
				value, err := c.Load("a", func() (int, error) { return 2, nil })
				if value != test.wantValue || !errors.Is(err, test.wantErr) {
					t.Errorf("the second caller got %d, %v", value, err)
				}
				if cached, _ := c.Get("a"); cached != test.wantGet {
					t.Errorf("the cache holds %d, want %d", cached, test.wantGet)
				}
			})
		})
	}
}
